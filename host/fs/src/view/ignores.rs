//! The rules of ignore files, read through the view as any other file is.

use std::{io::Read, path::Path, sync::Arc};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::fs::Access;

use super::{Last, View};

/// A later one's rules win.
const FILES: [&str; 3] = [".git/info/exclude", ".gitignore", ".ignore"];

/// How many bytes of rules apply to one folder. A run may write them, and each becomes a regex.
const MAX_RULES: u64 = 256 << 10;

/// The rules that apply in one folder, with the deepest folder's last.
#[derive(Clone, Default)]
pub(super) struct Ignores {
    folders: Vec<Arc<Gitignore>>,
    size: u64,
}

impl Ignores {
    /// The rules of the folders from the workspace down to the parent of `folder`.
    pub fn above(view: &View, folder: &Path) -> Self {
        let above = folder.ancestors().skip(1).take_while(|it| it.starts_with(&view.workdir));
        let above: Vec<_> = above.collect();
        above.iter().rfold(Self::default(), |ignores, folder| ignores.and_those_in(view, folder))
    }

    /// These and the rules of `folder`. As in git, a file or a line that cannot be used names nothing.
    pub fn and_those_in(mut self, view: &View, folder: &Path) -> Self {
        let mut rules = GitignoreBuilder::new(folder);
        for name in FILES {
            let place = view.locate(&folder.join(name), Last::Keep);
            let Ok(opened) = place.and_then(|place| place.open(Access::READ_OK)) else { continue };
            let (size, mut bytes) = (opened.size(), Vec::new());
            if size > MAX_RULES - self.size
                || opened.file.take(size).read_to_end(&mut bytes).is_err()
            {
                continue;
            }
            self.size += size;
            for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
                let _ = rules.add_line(None, line);
            }
        }
        self.folders.extend(rules.build().ok().filter(|it| !it.is_empty()).map(Arc::new));
        self
    }

    /// Whether they name the entry at an absolute path.
    pub fn name(&self, path: &Path, is_dir: bool) -> bool {
        let mut verdicts = self.folders.iter().rev().map(|rules| rules.matched(path, is_dir));
        path.ends_with(".git") || verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }
}
