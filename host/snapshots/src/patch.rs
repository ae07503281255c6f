//! The difference between two saved states: lists of changes, and a patch in git's form.

use std::{
    collections::BTreeSet,
    io,
    os::unix::ffi::OsStrExt,
    path::Path,
    time::{Duration, Instant},
};

use runyard_contract::{
    Context, Result,
    call::{Change, ChangeKind, Difference},
    name,
};
use runyard_fs::Encoding;
use similar::{TextDiff, udiff::UnifiedHunkHeader};

use super::{
    compare::{self, Changed},
    git::GIT,
    objects::Store,
    record::{Content, Packages},
    tree::Node,
};

const MAX_PATCH: usize = 500 << 10;
const MAX_FILE: u64 = 8 << 20;
const CONTEXT: usize = 3;

/// After this long, diffs are still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(5);

const FILE: u32 = 0o100_000;
const LINK: u32 = 0o120_000;

/// What differs between two states: paths, packages and a patch.
pub fn difference(store: &Store, earlier: &Content, later: &Content) -> Result<Difference> {
    let mut changed =
        compare::changes(store, earlier.workspace, later.workspace).context("the snapshots")?;
    changed.sort_by_cached_key(|change| name::encode(&change.path));
    let files = changed.iter().map(|it| change(name::encode(&it.path), &it.old, &it.new)).collect();
    if earlier.git.or(later.git).is_some() {
        // `git apply` refuses a patch that has such a path, and a mere `git status` changes one.
        changed.retain(|change| !change.path.starts_with(GIT));
    }
    let (patch, truncated) = write(store, &changed).context("the snapshots")?;
    let packages = packages(&earlier.packages, &later.packages);
    Ok(Difference { files, packages, patch, truncated })
}

fn packages(old: &Packages, new: &Packages) -> Vec<Change> {
    let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let differing = names.into_iter().filter(|&name| old.get(name) != new.get(name));
    differing.map(|name| change(name.clone(), &old.get(name), &new.get(name))).collect()
}

fn change<T>(name: String, old: &Option<T>, new: &Option<T>) -> Change {
    let kind = match (old, new) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ => ChangeKind::Modified,
    };
    Change { name, kind }
}

/// The patch, and whether a cap left some of it out.
fn write(store: &Store, changes: &[Changed]) -> io::Result<(String, bool)> {
    let deadline = Instant::now() + PATIENCE;
    let mut patch = Patch { store, text: String::new(), truncated: false, deadline };
    for Changed { path, old, new } in changes {
        match (old.as_ref().and_then(Side::of), new.as_ref().and_then(Side::of)) {
            (None, None) => {}
            (Some(old), Some(new)) if (old.mode == LINK) != (new.mode == LINK) => {
                patch.file(path, Some(old), None)?;
                patch.file(path, None, Some(new))?;
            }
            (old, new) => patch.file(path, old, new)?,
        }
        if patch.text.len() > MAX_PATCH {
            let end = memchr::memrchr(b'\n', &patch.text.as_bytes()[..MAX_PATCH]);
            patch.text.truncate(end.map_or(0, |end| end + 1));
            return Ok((patch.text, true));
        }
    }
    Ok((patch.text, patch.truncated))
}

/// A file or a link, before or after.
#[derive(Clone, Copy)]
struct Side<'a> {
    mode: u32,
    node: &'a Node,
}

impl<'a> Side<'a> {
    fn of(node: &'a Node) -> Option<Self> {
        match node {
            Node::File { mode, .. } => Some(Self { mode: FILE | mode, node }),
            Node::Link { .. } => Some(Self { mode: LINK, node }),
            _ => None,
        }
    }
}

struct Patch<'a> {
    store: &'a Store,
    text: String,
    truncated: bool,
    deadline: Instant,
}

impl Patch<'_> {
    fn file(
        &mut self,
        path: &Path,
        old: Option<Side<'_>>,
        new: Option<Side<'_>>,
    ) -> io::Result<()> {
        let (a, b) = (quoted("a", path), quoted("b", path));
        self.text += &format!("diff --git {a} {b}\n");
        self.text += &match (old.map(|side| side.mode), new.map(|side| side.mode)) {
            (None, Some(mode)) => format!("new file mode {mode:o}\n"),
            (Some(mode), None) => format!("deleted file mode {mode:o}\n"),
            (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
            _ => String::new(),
        };
        let [a, b] = [(old, &a), (new, &b)].map(|(side, name)| side.map_or("/dev/null", |_| name));
        let (Some(old), Some(new)) = (self.bytes(old)?, self.bytes(new)?) else {
            self.text += &format!("Files {a} and {b} are too large to compare\n");
            self.truncated = true;
            return Ok(());
        };
        match (text(&old), text(&new)) {
            _ if old == new => {}
            (Some(old), Some(new)) if old != new => {
                self.text += &format!("--- {a}\n+++ {b}\n");
                self.hunks(&old, &new);
            }
            _ => self.text += &format!("Binary files {a} and {b} differ\n"),
        }
        Ok(())
    }

    /// The content of one side, unless it is too large.
    fn bytes(&self, side: Option<Side<'_>>) -> io::Result<Option<Vec<u8>>> {
        match side.map(|side| side.node) {
            Some(&Node::File { size, .. }) if size > MAX_FILE => Ok(None),
            Some(&Node::File { content, .. }) => self.store.read(content).map(Some),
            Some(Node::Link { target }) => Ok(Some(target.as_bytes().into())),
            _ => Ok(Some(Vec::new())),
        }
    }

    fn hunks(&mut self, old: &str, new: &str) {
        // In a patch only LF ends a line.
        let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let diff = TextDiff::configure().deadline(self.deadline).diff_slices(&old, &new);
        for hunk in diff.grouped_ops(CONTEXT) {
            self.text += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
            for line in hunk.iter().flat_map(|step| diff.iter_changes(step)) {
                self.text += &format!("{}{}", line.tag(), line.value());
                if line.missing_newline() || line.value().ends_with('\r') {
                    self.text += "\n\\ No newline at end of file\n";
                }
            }
        }
    }
}

fn text(bytes: &[u8]) -> Option<String> {
    let (encoding, _) = Encoding::sniff(bytes)?;
    Some(encoding.decode(bytes).into_owned()).filter(|text| !text.contains('\0'))
}

/// A path below `top`, in C's quotes if it could be misread without.
fn quoted(top: &str, path: &Path) -> String {
    let is_plain = |one: char| !one.is_control() && !one.is_whitespace() && !"\"\\".contains(one);
    if let Some(path) = path.to_str().filter(|path| path.chars().all(is_plain)) {
        return format!("{top}/{path}");
    }
    let escaped = path.as_os_str().as_bytes().iter().map(|&byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{top}/{}\"", escaped.collect::<String>())
}
