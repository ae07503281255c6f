//! Bounded output: the head and the tail of a stream.

use std::{collections::VecDeque, mem};

/// The unread part of a stream. Past the cap, its middle is dropped.
#[derive(Debug)]
pub struct Capture {
    /// How many bytes are kept.
    pub cap: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Capture {
    /// An empty capture that keeps `cap` bytes.
    pub fn new(cap: usize) -> Self {
        Self { cap, head: Vec::new(), tail: VecDeque::new(), dropped: 0 }
    }

    /// How many bytes are kept now.
    pub fn len(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    /// Whether nothing has come since the last take.
    pub fn is_empty(&self) -> bool {
        self.len() == 0 && self.dropped == 0
    }

    /// Adds what the stream gave.
    pub fn push(&mut self, bytes: &[u8]) {
        let room =
            if self.tail.is_empty() { (self.cap / 2).saturating_sub(self.head.len()) } else { 0 };
        let (head, rest) = bytes.split_at(room.min(bytes.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        let excess = self.len().saturating_sub(self.cap).min(self.tail.len());
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    /// Takes what is kept, with the count of dropped bytes.
    pub fn take_bytes(&mut self) -> (Vec<u8>, u64) {
        let mut bytes = mem::take(&mut self.head);
        bytes.append(&mut mem::take(&mut self.tail).into());
        (bytes, mem::take(&mut self.dropped))
    }

    /// Takes what is kept as text, with a marker at the cut, and the count of dropped bytes. While
    /// `more` may come, a character that is not yet whole stays.
    pub fn take_text(&mut self, more: bool) -> (String, u64) {
        let cut = self.head.len();
        let (mut bytes, mut dropped) = self.take_bytes();
        if more {
            self.push(&bytes.split_off(whole_length(&bytes)));
        }
        if dropped == 0 {
            return (String::from_utf8_lossy(&bytes).into_owned(), 0);
        }
        let (head, tail) = bytes.split_at(cut.min(bytes.len()));
        let head = &head[..whole_length(head)];
        let tail = &tail[tail.iter().take(3).take_while(|&&byte| is_continuation(byte)).count()..];
        dropped += (bytes.len() - head.len() - tail.len()) as u64;
        let [head, tail] = [head, tail].map(String::from_utf8_lossy);
        (format!("{head}\n[... {dropped} bytes dropped ...]\n{tail}"), dropped)
    }

    /// Whether [`Capture::take_text`] would give anything while more may come.
    pub fn has_text(&self) -> bool {
        let start: Vec<u8> = self.head.iter().chain(&self.tail).take(4).copied().collect();
        self.dropped > 0 || whole_length(&start) > 0
    }
}

fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The length of `bytes` without a last character that is cut short.
fn whole_length(bytes: &[u8]) -> usize {
    let last =
        (bytes.len().saturating_sub(3)..bytes.len()).rfind(|&index| !is_continuation(bytes[index]));
    last.filter(|&start| {
        str::from_utf8(&bytes[start..]).is_err_and(|error| error.error_len().is_none())
    })
    .unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_text(random: &mut fastrand::Rng) -> String {
        (0..random.usize(..40)).map(|_| ['a', 'é', '語', '🐧'][random.usize(..4)]).collect()
    }

    #[test]
    fn keeps_whole_characters_from_both_ends_and_counts_the_rest() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let (text, cap) = (random_text(&mut random), random.usize(1..60));
            let mut capture = Capture::new(cap);
            text.as_bytes().chunks(random.usize(1..30)).for_each(|chunk| capture.push(chunk));
            let (kept, dropped) = capture.take_text(false);
            if text.len() <= cap {
                assert_eq!((kept, dropped), (text, 0));
                continue;
            }
            let (head, tail) =
                kept.split_once(&format!("\n[... {dropped} bytes dropped ...]\n")).unwrap();
            assert!(text.starts_with(head) && text.ends_with(tail), "{text} became {kept}");
            assert_eq!(head.len() + tail.len() + dropped as usize, text.len());
            assert!((cap.saturating_sub(6)..=cap).contains(&(head.len() + tail.len())));
        }
    }

    #[test]
    fn reads_between_writes_split_no_character() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..1000 {
            let (text, mut capture, mut read) =
                (random_text(&mut random), Capture::new(16), String::new());
            for chunk in text.as_bytes().chunks(random.usize(1..6)) {
                capture.push(chunk);
                let expected = capture.has_text();
                let piece = capture.take_text(true).0;
                assert_eq!(expected, !piece.is_empty());
                read += &piece;
            }
            assert_eq!(read, text);
        }
    }
}
