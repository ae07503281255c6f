//! Installed distributions, as their metadata describes them.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use cap_std::fs::Dir;
use runyard_contract::call::Package;

use super::tree;

/// Name and version come first in any tool's metadata.
const MAX_HEAD: u64 = 16 << 10;
pub(super) const MAX_METADATA: u64 = 4 << 20;
const MAX_RECORD: u64 = 16 << 20;
const MAX_FIELD: usize = 256;

#[derive(Debug)]
pub(super) struct Dist {
    pub package: Package,
    /// Its `.dist-info` or `.egg-info` folder, as a path in the venv.
    pub info: PathBuf,
}

impl Dist {
    fn read(venv: &Dir, info: PathBuf) -> Option<Self> {
        let file = match info.extension()?.to_str()? {
            "dist-info" => "METADATA",
            "egg-info" => "PKG-INFO",
            _ => return None,
        };
        let head = tree::read(venv, info.join(file), MAX_HEAD).ok()?;
        let head = String::from_utf8_lossy(&head);
        let field = |wanted: &str| {
            let headers = head.lines().take_while(|line| !line.is_empty());
            let (_, value) = headers
                .filter_map(|line| line.split_once(':'))
                .find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(value.trim().to_owned()).filter(|value| value.len() <= MAX_FIELD)
        };
        let name = field("Name").filter(|name| is_name(name))?;
        let version = field("Version")
            .filter(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_graphic()))?;
        Some(Self { package: Package { name, version }, info })
    }

    /// The name by which installers compare it.
    pub fn key(&self) -> String {
        normalize(&self.package.name)
    }

    /// The files that it claims, as paths in the venv. Claims outside the venv are dropped.
    pub fn files(&self, venv: &Dir) -> Vec<PathBuf> {
        let text = |name| {
            let bytes = tree::read(venv, self.info.join(name), MAX_RECORD).unwrap_or_default();
            String::from_utf8_lossy(&bytes).into_owned()
        };
        let site = self.info.parent().unwrap_or(&self.info);
        let (record, legacy) = (text("RECORD"), text("installed-files.txt"));
        let paths = record.lines().map(|row| site.join(first_column(row)));
        let paths = paths.chain(legacy.lines().map(|line| self.info.join(line)));
        paths.filter_map(|path| resolve(&path)).collect()
    }
}

/// The distributions in the folder `site` of a venv, sorted by name. Broken ones are left out.
pub(super) fn installed(venv: &Dir, site: &Path) -> io::Result<Vec<Dist>> {
    let names = match venv.open_dir(site) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        folder => tree::names(&folder?)?,
    };
    let mut dists: Vec<_> =
        names.into_iter().filter_map(|name| Dist::read(venv, site.join(name))).collect();
    dists.sort_by_cached_key(Dist::key);
    Ok(dists)
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

pub(super) fn is_name(text: &str) -> bool {
    let is_end = |character: char| character.is_ascii_alphanumeric();
    text.starts_with(is_end) && text.ends_with(is_end) && text.chars().all(is_name_character)
}

/// A name as PEP 503 spells it.
pub(super) fn normalize(name: &str) -> String {
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}

/// A row of a `RECORD` that claims `path` and gives no hash.
pub(super) fn record_row(path: &Path) -> String {
    let path = path.to_string_lossy();
    if path.contains([',', '"']) {
        format!("\"{}\",,\n", path.replace('"', "\"\""))
    } else {
        format!("{path},,\n")
    }
}

fn first_column(row: &str) -> String {
    let path = row.rsplitn(3, ',').last().unwrap_or(row);
    match path.strip_prefix('"').and_then(|path| path.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None => path.into(),
    }
}

fn resolve(path: &Path) -> Option<PathBuf> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => parts.push(name),
            Component::ParentDir => drop(parts.pop()?),
            Component::CurDir => {}
            _ => return None,
        }
    }
    (1..tree::MAX_DEPTH).contains(&parts.len()).then(|| parts.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_row_gives_its_path_back() {
        for path in ["a/b.py", "a,b.py", "say \"hi\", twice"] {
            assert_eq!(first_column(record_row(path.as_ref()).trim_end()), path);
        }
    }

    #[test]
    fn a_claim_stays_in_the_venv() {
        assert_eq!(resolve("lib/site/../../bin/x".as_ref()), Some("bin/x".into()));
        for path in ["lib/../../x", "/etc/x", "lib/.."] {
            assert_eq!(resolve(path.as_ref()), None, "{path}");
        }
    }
}
