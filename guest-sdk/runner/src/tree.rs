//! Which files a run made or changed.

use std::collections::{BTreeMap, VecDeque};

use runyard_guest::files::{self, Kind};

const SKIPPED: [&str; 5] = [".git", ".venv", "__pycache__", "node_modules", "target"];
const MAX_FOLDERS: usize = 2000;
const MAX_NAMED: usize = 50;

/// The size and time of the workspace's files, shallow folders first.
pub struct Tree {
    files: BTreeMap<String, (u64, i64)>,
    /// The folders that were seen but not read, each with its final slash.
    unread: VecDeque<String>,
}

impl Tree {
    pub fn read() -> Self {
        let mut tree = Self { files: BTreeMap::new(), unread: [String::new()].into() };
        for _ in 0..MAX_FOLDERS {
            let Some(folder) = tree.unread.pop_front() else { break };
            for entry in files::list(&format!("./{folder}")).unwrap_or_default() {
                let path = format!("{folder}{}", entry.name);
                if entry.kind != Kind::Directory {
                    tree.files.insert(path, (entry.size, entry.modified_ms));
                } else if !SKIPPED.contains(&entry.name.as_str()) {
                    tree.unread.push_back(path + "/");
                }
            }
        }
        tree
    }

    /// A paragraph that names the files that are new or different, if there are any.
    pub fn changes_since(&self, before: &Self) -> Option<String> {
        let changed = self.files.iter().filter(|&(path, stamp)| {
            before.files.get(path) != Some(stamp)
                && !before.unread.iter().any(|folder| path.starts_with(folder))
        });
        let mut lines: Vec<_> =
            changed.map(|(path, (size, _))| format!("  {path} ({size} bytes)")).collect();
        if lines.len() > MAX_NAMED {
            let more = lines.drain(MAX_NAMED..).count();
            lines.push(format!("  and {more} more"));
        }
        (!lines.is_empty()).then(|| format!("Files made:\n{}", lines.join("\n")))
    }
}
