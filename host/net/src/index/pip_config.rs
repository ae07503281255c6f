//! pip's settings, from its files and variables, with its precedence.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use runyard_contract::{Context, Error, Result};

use crate::user::User;

/// The sections that `pip install` reads, weakest first. The last stands for the variables.
const SECTIONS: [&str; 3] = ["global", "install", ":env:"];

/// What `pip install` would be set to, for this user.
#[derive(Default)]
pub(crate) struct PipConfig {
    /// By section, then by name.
    values: BTreeMap<String, BTreeMap<String, String>>,
}

impl PipConfig {
    pub fn load(user: &User) -> Result<Self> {
        let mut config = Self::default();
        for file in files(user).iter().filter_map(|path| user.trusted(path)) {
            // pip passes over a file that it cannot open.
            if let Some(bytes) = user.usable(file.read().context(file.path().display())) {
                config.merge(&String::from_utf8_lossy(&bytes)).map_err(|line| {
                    let place = format!("{}, line {line}", file.path().display());
                    Error::invalid(format!("{place}: expected `name = value` under a [section]"))
                })?;
            }
        }
        for (name, value) in user.variables() {
            if let Some(name) = name.strip_prefix("PIP_") {
                config.slot(":env:", name).replace_range(.., value);
            }
        }
        Ok(config)
    }

    /// A setting by its long name, such as `index-url`.
    pub fn get(&self, name: &str) -> Option<&str> {
        let values =
            SECTIONS.iter().rev().filter_map(|section| self.values.get(*section)?.get(name));
        values.map(|value| value.trim()).find(|value| !value.is_empty())
    }

    pub fn is_on(&self, name: &str) -> bool {
        let yes = ["1", "on", "t", "true", "y", "yes"];
        self.get(name).is_some_and(|value| yes.contains(&value.to_lowercase().as_str()))
    }

    fn slot(&mut self, section: &str, name: &str) -> &mut String {
        let name = name.to_lowercase().replace('_', "-");
        let name = match name.trim_start_matches("--") {
            "default-timeout" => "timeout",
            "pypi-url" => "index-url",
            name => name,
        };
        self.values.entry(section.into()).or_default().entry(name.into()).or_default()
    }

    /// Reads a file as Python's `configparser` does. The error is the number of a malformed line.
    fn merge(&mut self, text: &str) -> Result<(), usize> {
        let mut section = None;
        // The setting that a line indented further than it continues.
        let mut open: Option<(&str, usize)> = None;
        let lines = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (line, number) in lines.split(['\n', '\r']).zip(1_usize..) {
            let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
            if content.is_empty() || content.starts_with(['#', ';']) {
                continue;
            }
            if let (Some(section), Some((name, _))) = (section, open.filter(|open| indent > open.1))
            {
                self.slot(section, name).extend(["\n", content]);
            } else if let Some((name, _)) =
                content.strip_prefix('[').and_then(|s| s.rsplit_once(']'))
            {
                (section, open) = (Some(name), None);
            } else {
                let (name, value) = content.split_once(['=', ':']).ok_or(number)?;
                self.slot(section.ok_or(number)?, name.trim()).replace_range(.., value.trim());
                open = Some((name.trim(), indent));
            }
        }
        Ok(())
    }
}

/// The files that pip reads, weakest first.
fn files(user: &User) -> Vec<PathBuf> {
    let named = user.variable("PIP_CONFIG_FILE").map(PathBuf::from);
    if named.as_deref() == Some(Path::new("/dev/null")) {
        return Vec::new();
    }
    let system = user.variable("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg").split(':');
    let mut folders: Vec<_> = system.map(|folder| Path::new(folder).join("pip")).collect();
    folders.push("/etc".into());
    if named.as_ref().and_then(|path| user.trusted(path)).is_none() {
        let config = user.variable("XDG_CONFIG_HOME").unwrap_or("~/.config");
        folders.extend(["~/.pip".into(), Path::new(config).join("pip")]);
    }
    folders.extend(site(user));
    folders.into_iter().map(|folder| folder.join("pip.conf")).chain(named).collect()
}

/// The prefix of the Python that the user's own `pip` belongs to.
fn site(user: &User) -> Option<PathBuf> {
    let active = user.variable("VIRTUAL_ENV").or(user.variable("CONDA_PREFIX"));
    let of_pip =
        || Some(user.usable(user.trust.programs("pip").next()?)?.0.parent()?.parent()?.into());
    active.map(PathBuf::from).or_else(of_pip)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_read_as_pip_reads_them() {
        let mut config = PipConfig::default();
        let first = "\u{feff}# note\r\n[install]\r\nIndex_URL: http://a/#x\r\n[global]\r\ncert = c\r\n\
                     find-links =\r\n  one\r\n  ; note\r\n\r\n  two\r\ndefault-timeout=5";
        config.merge(first).unwrap();
        config
            .merge("[global]\n index-url = b\n cert =\n no-index = Yes\n[list]\ntimeout=9")
            .unwrap();
        assert_eq!(config.get("index-url"), Some("http://a/#x"));
        assert_eq!(config.get("find-links"), Some("one\ntwo"));
        assert_eq!(config.get("timeout"), Some("5"));
        assert_eq!(config.get("cert"), None);
        assert!(config.is_on("no-index"));
    }

    #[test]
    fn a_malformed_line_is_named() {
        assert_eq!(PipConfig::default().merge("index-url = a"), Err(1));
        assert_eq!(PipConfig::default().merge("[global]\n\nindex-url"), Err(3));
    }
}
