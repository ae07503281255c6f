//! A saved folder, and its encoding.
//!
//! A listing is its entries in the order of their names. Each is the name, a letter for its kind,
//! and that kind's fields in the order declared. Numbers are little-endian, and a name or a link's
//! target has a 16-bit length before it.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
};

pub use blake3::Hash;

/// How many levels of folders a snapshot may have. It bounds every recursion over trees.
pub const MAX_DEPTH: usize = 200;

/// The permission bits of a mode.
pub const PERMISSIONS: u32 = 0o7777;

/// Seconds since 1970, and nanoseconds.
pub type Time = (i64, u32);

/// A folder's entries, by their names.
pub type Tree = BTreeMap<OsString, Node>;

/// One entry of a saved folder.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Node {
    /// The time is kept since Python's bytecode and build tools go by it.
    File {
        /// Its permission bits.
        mode: u32,
        /// Its length in bytes.
        size: u64,
        /// The time of its last change.
        modified: Time,
        /// The hash of its bytes.
        content: Hash,
    },
    /// A folder.
    Folder {
        /// Its permission bits.
        mode: u32,
        /// The hash of its own tree.
        listing: Hash,
    },
    /// A symbolic link.
    Link {
        /// What it leads to.
        target: OsString,
    },
    /// A FIFO or a socket. Its mode has the type's bits too.
    Special {
        /// Its type and permission bits.
        mode: u32,
    },
    /// A name that the snapshot says nothing about, such as a protected `.git`. Whatever has it is
    /// never compared, changed or removed.
    Unsaved,
}

impl Node {
    /// The hash of its tree, if it is a folder.
    pub fn listing(&self) -> Option<Hash> {
        match self {
            Self::Folder { listing, .. } => Some(*listing),
            _ => None,
        }
    }
}

/// The names in any of `trees`, in order.
pub fn names<const N: usize>(trees: [&Tree; N]) -> BTreeSet<&OsStr> {
    trees.into_iter().flat_map(Tree::keys).map(OsString::as_os_str).collect()
}

/// Whether `name` is one step of a path, and no more.
pub fn is_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && !name.contains(&b'/') && !name.contains(&0)
}

/// The bytes under whose hash a tree is stored.
pub fn encode(tree: &Tree) -> Vec<u8> {
    fn text(bytes: &mut Vec<u8>, text: &OsStr) {
        // The kernel allows no name or target near this length, and an import checks its own.
        bytes.extend((text.len() as u16).to_le_bytes());
        bytes.extend(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(tree.len() * 80);
    for (name, node) in tree {
        text(&mut bytes, name);
        match node {
            Node::File { mode, size, modified, content } => {
                bytes.push(b'f');
                bytes.extend(mode.to_le_bytes());
                bytes.extend(size.to_le_bytes());
                bytes.extend(modified.0.to_le_bytes());
                bytes.extend(modified.1.to_le_bytes());
                bytes.extend(content.as_bytes());
            }
            Node::Folder { mode, listing } => {
                bytes.push(b'd');
                bytes.extend(mode.to_le_bytes());
                bytes.extend(listing.as_bytes());
            }
            Node::Link { target } => {
                bytes.push(b'l');
                text(&mut bytes, target);
            }
            Node::Special { mode } => {
                bytes.push(b's');
                bytes.extend(mode.to_le_bytes());
            }
            Node::Unsaved => bytes.push(b'u'),
        }
    }
    bytes
}

/// The tree that `bytes` encode, if they do.
pub fn decode(bytes: &[u8]) -> Option<Tree> {
    let (mut fields, mut tree) = (Fields(bytes), Tree::new());
    while !fields.0.is_empty() {
        let name = fields.text().filter(|name| is_name(name.as_bytes()))?;
        let node = match &fields.take()? {
            b"f" => Node::File {
                mode: u32::from_le_bytes(fields.take()?),
                size: u64::from_le_bytes(fields.take()?),
                modified: (i64::from_le_bytes(fields.take()?), u32::from_le_bytes(fields.take()?)),
                content: Hash::from_bytes(fields.take()?),
            },
            b"d" => Node::Folder {
                mode: u32::from_le_bytes(fields.take()?),
                listing: Hash::from_bytes(fields.take()?),
            },
            b"l" => Node::Link { target: fields.text()? },
            b"s" => Node::Special { mode: u32::from_le_bytes(fields.take()?) },
            b"u" => Node::Unsaved,
            _ => return None,
        };
        tree.insert(name, node);
    }
    Some(tree)
}

struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn text(&mut self) -> Option<OsString> {
        let length = u16::from_le_bytes(self.take()?);
        Some(OsStr::from_bytes(self.0.split_off(..usize::from(length))?).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored snapshots must open in every later release, so these bytes may never change meaning.
    #[test]
    fn the_first_format_is_read_and_written() {
        let hash = Hash::from_bytes([7; 32]);
        let tree = Tree::from([
            ("a".into(), Node::File { mode: 0o644, size: 2, modified: (3, 4), content: hash }),
            ("b".into(), Node::Folder { mode: 0o755, listing: hash }),
            ("c".into(), Node::Link { target: "../x".into() }),
            ("d".into(), Node::Special { mode: 0o10600 }),
            ("e".into(), Node::Unsaved),
        ]);
        let bytes = [
            &b"\x01\0af\xa4\x01\0\0\x02\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0\x04\0\0\0"[..],
            &[7; 32],
            b"\x01\0bd\xed\x01\0\0",
            &[7; 32],
            b"\x01\0cl\x04\0../x\x01\0ds\x80\x11\0\0\x01\0eu",
        ]
        .concat();
        assert_eq!(encode(&tree), bytes);
        assert_eq!(decode(&bytes), Some(tree));
        assert_eq!(decode(&bytes[..bytes.len() - 1]), None);
        assert_eq!(decode(b"\x02\0..u"), None);
    }
}
