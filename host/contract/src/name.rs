//! Paths as text. A byte `b` that is not part of valid UTF-8 is spelled U+10FF00 + `b`.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
};

const BASE: u32 = 0x10FF00;

/// Spells a name or path so that [`decode`] gives it back.
pub fn encode(name: impl AsRef<OsStr>) -> String {
    let escape = |&byte: &u8| char::from_u32(BASE + u32::from(byte));
    let mut text = String::new();
    for chunk in name.as_ref().as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match escaped_byte(character) {
                // A name that really holds one of these characters is spelled byte by byte.
                Some(_) => text.extend(
                    character.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(escape),
                ),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().filter_map(escape));
    }
    text
}

/// The name or path that `text` spells.
pub fn decode(text: &str) -> OsString {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    OsString::from_vec(bytes)
}

fn escaped_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(BASE)?).ok().filter(|byte| !byte.is_ascii())
}
