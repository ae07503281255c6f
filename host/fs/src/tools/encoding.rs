//! Telling text from binary data, and turning a file's bytes into text and back.
//!
//! Without a UTF-16 mark, valid UTF-8 is read as such and each stray byte as Windows-1252. That
//! takes no knowledge of the rest of the file, so a page, a search and an edit see the same text.

use std::borrow::Cow;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How much of a file's start decides whether it is text.
const HEAD: usize = 8 << 10;

/// How a text file's bytes are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8.
    Utf8,
    /// Windows-1252, for text that is not UTF-8.
    Windows1252,
    /// UTF-16, low byte first.
    Utf16Le,
    /// UTF-16, high byte first.
    Utf16Be,
}

impl Encoding {
    /// The encoding of a file that starts with `bytes` and the length of its byte order mark, or
    /// `None` if it is binary. More of the file may turn `Utf8` into `Windows1252`: see `refine`.
    pub fn sniff(bytes: &[u8]) -> Option<(Self, usize)> {
        let head = &bytes[..bytes.len().min(HEAD)];
        let (encoding, mark) = match head {
            [0xEF, 0xBB, 0xBF, ..] => return Some((Self::Utf8, 3)),
            [0xFF, 0xFE, ..] => (Self::Utf16Le, 2),
            [0xFE, 0xFF, ..] => (Self::Utf16Be, 2),
            _ if bytes.len() > HEAD && is_utf8(&head[..whole_characters(head)]) => {
                return Some((Self::Utf8, 0));
            }
            _ if is_utf8(head) => return Some((Self::Utf8, 0)),
            _ => (Self::Utf8.refine(head), 0),
        };
        let is_odd = mark > 0 && head.len() % 2 == 1;
        (!is_odd && looks_like_text(&encoding.decode(&head[mark..]))).then_some((encoding, mark))
    }

    /// Takes UTF-8 for Windows-1252 if `bytes` have more strays than multi-byte characters.
    pub fn refine(self, bytes: &[u8]) -> Self {
        if self != Self::Utf8 || is_utf8(bytes) {
            return self;
        }
        let (mut strays, mut characters) = (0, 0);
        for chunk in bytes.utf8_chunks() {
            strays += chunk.invalid().len();
            characters += chunk.valid().bytes().filter(|&byte| byte >= 0xC0).count();
        }
        if strays > characters { Self::Windows1252 } else { self }
    }

    /// The name that callers see.
    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Windows1252 => "windows-1252",
            Self::Utf16Le => "utf-16le",
            Self::Utf16Be => "utf-16be",
        }
    }

    /// The library's decoder, for UTF-16.
    pub fn utf16(self) -> Option<&'static encoding_rs::Encoding> {
        match self {
            Self::Utf16Le => Some(UTF_16LE),
            Self::Utf16Be => Some(UTF_16BE),
            Self::Utf8 | Self::Windows1252 => None,
        }
    }

    /// The text that `bytes` encode.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        if let Some(utf16) = self.utf16() {
            return utf16.decode_without_bom_handling(bytes).0;
        }
        if let Ok(text) = str::from_utf8(bytes) {
            return text.into();
        }
        let mut text = String::with_capacity(bytes.len() + bytes.len() / 8);
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|&byte| stray(byte)));
        }
        text.into()
    }

    /// Appends `text` in this encoding, or returns a character that it cannot hold.
    pub fn encode(self, text: &str, bytes: &mut Vec<u8>) -> Result<(), char> {
        match self {
            Self::Utf8 => bytes.extend(text.as_bytes()),
            Self::Utf16Le => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Utf16Be => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Self::Windows1252 => {
                for character in text.chars() {
                    match WINDOWS_1252.encode(character.encode_utf8(&mut [0; 4])) {
                        (encoded, _, false) => bytes.extend(encoded.as_ref()),
                        _ => return Err(character),
                    }
                }
            }
        }
        Ok(())
    }

    /// Turns ascending offsets in `text`, the decoding of `bytes`, into offsets in `bytes`.
    pub fn locate<'a>(
        self,
        bytes: &[u8],
        text: &str,
        offsets: impl Iterator<Item = &'a mut usize>,
    ) {
        if self.utf16().is_some() {
            let pieces = text.chars().map(|one| (one.len_utf8(), 2 * one.len_utf16()));
            translate(offsets, pieces);
        } else if bytes.len() != text.len() {
            let pieces = bytes.utf8_chunks().flat_map(|chunk| {
                let strays = chunk.invalid().iter().map(|&byte| (stray(byte).len_utf8(), 1));
                [(chunk.valid().len(), chunk.valid().len())].into_iter().chain(strays)
            });
            translate(offsets, pieces);
        }
    }
}

/// Turns ascending offsets in one spelling of a text into offsets in another. `pieces` gives the
/// length of each piece in both; only a piece that is the same in both may hold an offset inside.
pub(super) fn translate<'a>(
    offsets: impl Iterator<Item = &'a mut usize>,
    pieces: impl Iterator<Item = (usize, usize)>,
) {
    let mut pieces = pieces.peekable();
    let (mut from, mut to) = (0, 0);
    for offset in offsets {
        while let Some(piece) = pieces.next_if(|piece| from + piece.0 <= *offset) {
            (from, to) = (from + piece.0, to + piece.1);
        }
        *offset = to + (*offset - from);
    }
}

/// The length of `bytes` without a last UTF-8 character that may go on after them.
pub(super) fn whole_characters(bytes: &[u8]) -> usize {
    let tail = bytes.len().saturating_sub(3);
    match bytes[tail..].iter().rposition(|&byte| byte >= 0xC0).map(|at| tail + at) {
        Some(lead) if bytes.len() - lead < bytes[lead].leading_ones() as usize => lead,
        _ => bytes.len(),
    }
}

pub(super) fn is_utf8(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::utf8_valid_up_to(bytes) == bytes.len()
}

fn stray(byte: u8) -> char {
    // Only this range differs from the first 256 characters of Unicode.
    if !(0x80..0xA0).contains(&byte) {
        return byte.into();
    }
    WINDOWS_1252.decode_without_bom_handling(&[byte]).0.chars().next().unwrap_or(byte.into())
}

/// Text has no NUL, and hardly any control character that terminals and printers do not know.
fn looks_like_text(text: &str) -> bool {
    let odd =
        text.matches(|one| matches!(one, '\x01'..='\x06' | '\x0e'..='\x19' | '\x1c'..='\x1f'));
    !text.contains('\0') && odd.count() * 100 <= text.len()
}
