//! As much of HTML as index pages use: start tags, their attributes, and character references.

use std::borrow::Cow;

/// The attributes of a tag after this many are not kept. A link has about five.
const MAX_ATTRIBUTES: usize = 64;

/// A start tag.
pub(super) struct Tag<'a> {
    name: &'a str,
    attributes: Vec<(&'a str, &'a str)>,
}

impl<'a> Tag<'a> {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// An attribute's value, which is empty if it has none.
    pub fn get(&self, name: &str) -> Option<Cow<'a, str>> {
        let found = self.attributes.iter().find(|(other, _)| other.eq_ignore_ascii_case(name));
        found.map(|(_, value)| unescape(value))
    }
}

/// The start tags of a page, outside its comments.
pub(super) fn tags(mut rest: &str) -> impl Iterator<Item = Tag<'_>> {
    std::iter::from_fn(move || {
        loop {
            rest = split_at_byte(rest, b'<')?.1;
            if let Some(comment) = rest.strip_prefix("!--") {
                rest = comment.split_once("-->")?.1;
            } else if rest.as_bytes().first()?.is_ascii_alphabetic() {
                return take_tag(&mut rest);
            }
        }
    })
}

fn take_tag<'a>(rest: &mut &'a str) -> Option<Tag<'a>> {
    let mut tag = Tag { name: take_word(rest, b'/'), attributes: Vec::new() };
    loop {
        *rest = rest.trim_ascii_start();
        if *rest.as_bytes().first()? == b'>' {
            return Some(tag);
        }
        let name = take_word(rest, b'=');
        let mut value = "";
        if let Some(after) = rest.trim_ascii_start().strip_prefix('=') {
            *rest = after.trim_ascii_start();
            match *rest.as_bytes().first()? {
                quote @ (b'"' | b'\'') => (value, *rest) = split_at_byte(&rest[1..], quote)?,
                _ => value = take_word(rest, b'>'),
            }
        }
        if tag.attributes.len() < MAX_ATTRIBUTES {
            tag.attributes.push((name, value));
        }
    }
}

/// Takes the text up to a space, the tag's end or `stop`.
fn take_word<'a>(rest: &mut &'a str, stop: u8) -> &'a str {
    let end = rest.bytes().position(|c| c == stop || c == b'>' || c.is_ascii_whitespace());
    let word;
    (word, *rest) = rest.split_at(end.unwrap_or(rest.len()));
    word
}

fn split_at_byte(text: &str, ascii: u8) -> Option<(&str, &str)> {
    memchr::memchr(ascii, text.as_bytes()).map(|at| (&text[..at], &text[at + 1..]))
}

fn unescape(text: &str) -> Cow<'_, str> {
    let Some((start, rest)) = split_at_byte(text, b'&') else { return text.into() };
    let mut plain = String::from(start);
    for piece in rest.split('&') {
        let decoded =
            piece.split_once(';').and_then(|(name, after)| Some((character(name)?, after)));
        let (character, after) = decoded.unwrap_or(('&', piece));
        plain.push(character);
        plain.push_str(after);
    }
    plain.into()
}

fn character(reference: &str) -> Option<char> {
    match reference {
        "amp" => Some('&'),
        "apos" => Some('\''),
        "gt" => Some('>'),
        "lt" => Some('<'),
        "quot" => Some('"'),
        _ => {
            let number = reference.strip_prefix('#')?;
            let hex = number.strip_prefix(['x', 'X']).map(|hex| u32::from_str_radix(hex, 16));
            char::from_u32(hex.unwrap_or_else(|| number.parse()).ok()?)
        }
    }
}

/// Text as it is written in a tag or a double-quoted attribute.
pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attributes_are_read_however_they_are_quoted() {
        let page = "<!DOCTYPE html><!-- <a href=no> --><A HREF = 'é?a&b&amp;c' x=\">&#x3d;3\" y>1</a>\
                    1 < 2<br/><a href=a/b><a href=\"cut";
        let links: Vec<_> = tags(page).filter(|tag| tag.is("a")).collect();
        assert_eq!(links.len(), 2);
        assert_eq!(links[0].get("href").unwrap(), "é?a&b&c");
        assert_eq!(links[0].get("x").unwrap(), ">=3");
        assert_eq!(links[0].get("y").unwrap(), "");
        assert_eq!(links[1].get("href").unwrap(), "a/b");
    }

    #[test]
    fn any_text_is_read_to_its_end_and_survives_escaping() {
        let pieces =
            ["<a", "<", ">", "=", "\"", "'", " ", "/", "é", "&", "#", ";", "lt", "<!--", "-->"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let text: String = (0..12).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(tags(&text).count() <= 12);
            let page = format!("<a href=\"{}\">", escape(&text));
            assert_eq!(tags(&page).next().unwrap().get("href").unwrap(), text);
        }
    }
}
