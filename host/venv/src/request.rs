//! What an install asks for, and how much it takes to serve it.
//!
//! The installers judge whether a requirement is well formed. This only has to be sure which ones
//! are harmless: whatever it does not know counts as needing a build.

use std::path::{Path, PathBuf};

use runyard_contract::{Code, Error, Result, call::InstallOptions, name};
use runyard_fs::Files;

use super::dist::{is_name, is_name_character};

/// How many requirements files one install may read, which also ends a cycle.
const MAX_FILES: usize = 64;
const ARCHIVES: &[&str] =
    &[".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".lz", ".lzma", ".zst"];

/// What a requirement needs, from the least to the most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Needs {
    /// A name and versions: the index will do.
    #[default]
    Index,
    /// A wheel by path or URL.
    Wheel,
    /// An option in a requirements file, which could turn builds on.
    Option,
    /// A folder, an archive, a repository or an editable install.
    Build,
}

#[derive(Debug, Default)]
pub(super) struct Request {
    /// The requirements that were given directly.
    pub direct: Vec<String>,
    /// The requirements files that were given, as absolute paths in the sandbox.
    pub files: Vec<PathBuf>,
    /// The requirements in those files and in the ones that they include.
    pub listed: Vec<String>,
    /// The constraints that they include.
    pub constraints: Vec<String>,
    pub upgrade: bool,
    /// Whether whoever asks is granted the workspace's files.
    pub may_read_workspace: bool,
    pub needs: Needs,
    /// The line that set `needs`.
    pub neediest: String,
}

impl Request {
    /// The request of a caller who has the sandbox's `files`, or is not granted them.
    pub async fn read(
        requirements: &[String],
        options: &InstallOptions,
        files: Option<&Files>,
    ) -> Result<Self> {
        let mut request = Self::of(requirements)?;
        request.upgrade = options.upgrade.unwrap_or_default();
        let Some(files) = files else { return request.without_files(options) };
        let workdir = &PathBuf::from(name::decode(&files.workdir().await?));
        let given = options.requirement_files.iter().flatten();
        request.files = given.map(|path| workdir.join(name::decode(path))).collect();

        let mut pending: Vec<_> = request.files.iter().map(|file| (file.clone(), false)).collect();
        for _ in 0..MAX_FILES {
            let Some((file, constrains)) = pending.pop() else { break };
            let text = files.read_text(name::encode(&file)).await?.content;
            for line in logical_lines(&text) {
                match included(&line) {
                    Some((path, more)) => {
                        let folder = file.parent().unwrap_or(workdir);
                        pending.push((folder.join(path), constrains || more));
                    }
                    None => {
                        request.note(&line);
                        if constrains { &mut request.constraints } else { &mut request.listed }
                            .push(line);
                    }
                }
            }
        }
        if !pending.is_empty() {
            let message = format!(
                "the requirements files include each other, or number more than {MAX_FILES}"
            );
            return Err(Error::new(Code::TooLarge, message));
        }
        Ok(request)
    }

    /// Refuses a request that names a file of the sandbox, and keeps the installer from them all.
    fn without_files(self, options: &InstallOptions) -> Result<Self> {
        let is_local = |line: &&String| needs(line) == Needs::Wheel && !is_download(line);
        let wheels = self.direct.iter().filter(is_local);
        if let Some(path) = options.requirement_files.iter().flatten().chain(wheels).next() {
            let message = format!(
                "`{path}` is a file of the sandbox, and `files` is not granted. Ask for packages by name"
            );
            return Err(Error::new(Code::Denied, message));
        }
        Ok(Self { may_read_workspace: false, ..self })
    }

    /// A request for these requirements alone.
    pub fn of(requirements: &[String]) -> Result<Self> {
        let mut request = Self { may_read_workspace: true, ..Self::default() };
        for requirement in requirements.iter().map(|it| it.trim()) {
            if requirement.starts_with('-') {
                return Err(Error::invalid(format!(
                    "`{requirement}` is an option, not a package. Give a name such as `pandas>=2`, \
                     or put the line in a requirements file"
                )));
            }
            if requirement.is_empty() || requirement.contains(char::is_control) {
                return Err(Error::invalid(format!(
                    "{requirement:?} is not a requirement. Give one for each package, such as \
                     `pandas>=2`"
                )));
            }
            request.note(requirement);
            request.direct.push(requirement.into());
        }
        Ok(request)
    }

    pub fn is_empty(&self) -> bool {
        self.direct.is_empty() && self.listed.is_empty()
    }

    /// The packages that it asks for by name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let lines = self.direct.iter().chain(&self.listed).filter(|it| needs(it) == Needs::Index);
        lines.map(|line| leading_name(line))
    }

    fn note(&mut self, line: &str) {
        if needs(line) > self.needs {
            (self.needs, self.neediest) = (needs(line), line.into());
        }
    }
}

/// The lines of a requirements file, joined where they are continued and without comments.
fn logical_lines(text: &str) -> Vec<String> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.lines().map(|line| {
        let mut hashes = line.match_indices('#').map(|(at, _)| at);
        let comment = hashes.find(|&at| at == 0 || line[..at].ends_with(char::is_whitespace));
        line[..comment.unwrap_or(line.len())].trim_end()
    });
    let joined = lines.collect::<Vec<_>>().join("\n").replace("\\\n", "").replace('\t', " ");
    joined.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect()
}

/// The local file that a line includes, and whether it holds constraints.
fn included(line: &str) -> Option<(&Path, bool)> {
    let flags = [("--requirement", false), ("--constraint", true), ("-r", false), ("-c", true)];
    let (path, constrains) =
        flags.into_iter().find_map(|(flag, kind)| Some((line.strip_prefix(flag)?, kind)))?;
    let path = path.trim_start_matches([' ', '=']).trim_matches(['"', '\'']);
    (!path.contains("://") && !path.contains('$')).then(|| (Path::new(path), constrains))
}

fn is_download(line: &str) -> bool {
    line.contains("http://") || line.contains("https://")
}

fn leading_name(line: &str) -> &str {
    line.split(|character| !is_name_character(character)).next().unwrap_or(line)
}

fn needs(line: &str) -> Needs {
    let mut options = line.split_whitespace().filter(|word| word.starts_with('-'));
    if line.starts_with("-e") || line.starts_with("--e") && !line.starts_with("--extra") {
        return Needs::Build;
    }
    // Installers expand variables, and end lines at more characters than a newline.
    let is_odd = |it: char| it.is_control() || matches!(it, '$' | '\\' | '\u{2028}' | '\u{2029}');
    if options.any(|option| !option.starts_with("--hash")) || line.contains(is_odd) {
        return Needs::Option;
    }
    let subject = line.split(" --hash").next().and_then(|it| it.split(';').next()).unwrap_or(line);
    let name = leading_name(subject);
    if is_name(name)
        && !ARCHIVES.iter().any(|ending| name.to_ascii_lowercase().ends_with(ending))
        && subject.chars().all(|it| is_name_character(it) || "[],<>=!~*+() ".contains(it))
    {
        return Needs::Index;
    }
    let location = subject.split(['#', '?']).next().unwrap_or(subject).trim_end();
    let location =
        location.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map_or(location, |it| it.0);
    let is_repository = ["git+", "hg+", "svn+", "bzr+"].iter().any(|it| subject.contains(it));
    if location.ends_with(".whl") && !is_repository { Needs::Wheel } else { Needs::Build }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_and_versions_are_left_to_the_index() {
        let table: [(Needs, &[&str]); 4] = [
            (
                Needs::Index,
                &["a", "A.b_c[x,y] >=1,!=2.*", "a==1+cpu ; os_name == 'x'", "a==1 --hash=sha256:0"],
            ),
            (Needs::Wheel, &["a-1-py3-none-any.whl", "./a.whl[x]", "a @ http://h/a.whl#sha256=0"]),
            (Needs::Option, &["--no-binary :all:", "a --config-settings x=y", "${A}", "a\r-e ."]),
            (
                Needs::Build,
                &[".", "a/b", "a.tar.gz", "a @ file:///b", "-e .", "git+http://h/a.whl"],
            ),
        ];
        for (expected, lines) in table {
            lines.iter().for_each(|line| assert_eq!(needs(line), expected, "{line}"));
        }
    }

    #[test]
    fn comments_and_continuations_are_read_as_pip_reads_them() {
        let text = "\u{feff}# all\r\na==1 \\\r\n  --hash=x # why\n\nhttp://h/b.whl#sha256=0\n";
        assert_eq!(logical_lines(text), ["a==1   --hash=x", "http://h/b.whl#sha256=0"]);
    }
}
