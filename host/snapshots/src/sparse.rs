//! Reading and hashing a file at the cost of its data, not of its holes.
//!
//! A file is read in pieces, and a piece of zeros counts as a hole. Its hash is the BLAKE3 hash of
//! its bytes, unless its holes pass [`MAX_HASHED_ZEROS`]. From the hole that does, only the other
//! pieces are hashed, each with its offset. Either way the bytes alone decide the hash.

use std::{
    fs::File,
    io::{self, Read},
    os::unix::fs::FileExt,
};

use blake3::{Hash, Hasher};
use rustix::{
    fs::{SeekFrom, seek},
    io::Errno,
};

// These three are part of the stored format.
pub(super) const PIECE: u64 = 256 << 10;
pub(super) const MAX_HASHED_ZEROS: u64 = 16 << 20;
const CONTEXT: &str = "runyard snapshot sparse file 2";

static ZEROS: [u8; PIECE as usize] = [0; PIECE as usize];

/// Bytes that are read once, from the start.
pub(super) trait Source {
    /// Appends the piece at `offset`, where the last call left off. Only the last piece is short.
    fn read_piece(&mut self, offset: u64, piece: &mut Vec<u8>) -> io::Result<()>;

    /// Moves past the pieces from `offset` on that are known to be zeros. Returns the new offset.
    fn skip_hole(&mut self, offset: u64) -> io::Result<u64> {
        Ok(offset)
    }
}

/// A reader that cannot tell where its holes are.
pub(super) struct Stream<R>(pub R);

impl<R: Read> Source for Stream<R> {
    fn read_piece(&mut self, _: u64, piece: &mut Vec<u8>) -> io::Result<()> {
        self.0.by_ref().take(PIECE).read_to_end(piece).map(drop)
    }
}

/// A file, up to `size` bytes in case a run goes on adding to it.
pub(super) struct Bounded<'a> {
    pub file: &'a File,
    pub size: u64,
}

impl Source for Bounded<'_> {
    fn read_piece(&mut self, offset: u64, piece: &mut Vec<u8>) -> io::Result<()> {
        self.file.take(PIECE.min(self.size - offset)).read_to_end(piece).map(drop)
    }

    fn skip_hole(&mut self, offset: u64) -> io::Result<u64> {
        let data = match seek(self.file, SeekFrom::Data(offset)) {
            Err(Errno::NXIO) => self.file.metadata()?.len(),
            data => data?,
        };
        let next = offset.max(data.min(self.size) / PIECE * PIECE);
        Ok(seek(self.file, SeekFrom::Start(next))?)
    }
}

/// Hands each piece that is not a hole to `each`, with its offset. Returns the hash and the size.
pub(super) fn scan(
    mut source: impl Source,
    mut each: impl FnMut(u64, &[u8]) -> io::Result<()>,
) -> io::Result<(Hash, u64)> {
    let (mut digest, mut piece, mut offset) = (Digest::default(), Vec::with_capacity(16 << 10), 0);
    loop {
        piece.clear();
        source.read_piece(offset, &mut piece)?;
        let is_hole = piece == ZEROS[..piece.len()];
        if !is_hole {
            digest.add(offset, &piece);
            each(offset, &piece)?;
        }
        offset += piece.len() as u64;
        if (piece.len() as u64) < PIECE {
            digest.add(offset, &[]);
            return Ok((digest.hasher.finalize(), offset));
        }
        if is_hole {
            offset = source.skip_hole(offset)?;
        }
    }
}

/// The hash and size of `source`.
pub(super) fn hash(source: impl Source) -> io::Result<(Hash, u64)> {
    scan(source, |_, _| Ok(()))
}

/// Copies `source` to an empty file, with its holes. Returns the hash and the size.
pub(super) fn copy(source: impl Source, file: &File) -> io::Result<(Hash, u64)> {
    let mut written = 0;
    let (hash, size) = scan(source, |offset, piece| {
        written = offset + piece.len() as u64;
        file.write_all_at(piece, offset)
    })?;
    if written < size {
        file.set_len(size)?;
    }
    Ok((hash, size))
}

#[derive(Default)]
struct Digest {
    hasher: Hasher,
    /// The bytes of all holes so far, counted until they pass the limit.
    zeros: u64,
}

impl Digest {
    fn add(&mut self, offset: u64, piece: &[u8]) {
        if self.zeros <= MAX_HASHED_ZEROS {
            self.zeros += offset - self.hasher.count();
            if self.zeros > MAX_HASHED_ZEROS {
                let so_far = self.hasher.finalize();
                self.hasher = Hasher::new_derive_key(CONTEXT);
                self.hasher.update(so_far.as_bytes());
            }
        }
        if self.zeros > MAX_HASHED_ZEROS {
            self.hasher.update(&offset.to_le_bytes()).update(&(piece.len() as u64).to_le_bytes());
        } else {
            while self.hasher.count() < offset {
                self.hasher.update(&ZEROS[..PIECE.min(offset - self.hasher.count()) as usize]);
            }
        }
        self.hasher.update(piece);
    }
}

#[cfg(test)]
mod tests {
    #![expect(clippy::disallowed_methods, reason = "tests make their own files")]

    use std::{collections::HashSet, io::Seek};

    use super::*;

    #[test]
    fn the_bytes_alone_decide_the_hash() {
        let (few, many) = (MAX_HASHED_ZEROS as usize, MAX_HASHED_ZEROS as usize * 2);
        let piece = PIECE as usize;
        let files: [(usize, &[usize]); 8] = [
            (0, &[]),
            (few, &[]),
            (few + 7, &[few]),
            (many, &[]),
            (many + 1, &[]),
            (many, &[0, many - 1]),
            (many, &[0, many - 1 - piece]),
            (many, &[piece, many - 1]),
        ];
        let mut hashes = HashSet::new();
        for (size, marks) in files {
            let (mut bytes, mut file) = (vec![0; size], tempfile::tempfile().unwrap());
            marks.iter().for_each(|&mark| bytes[mark] = 1);
            let streamed = copy(Stream(bytes.as_slice()), &file).unwrap();
            assert_eq!(hash(Bounded { file: &file, size: size as u64 }).unwrap(), streamed);
            assert_eq!(streamed.0 == blake3::hash(&bytes), size < many);
            assert!(hashes.insert(streamed.0));
            let mut copied = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut copied)).unwrap();
            assert!(copied == bytes);
        }
    }
}
