//! A script's inline metadata, as PEP 723 defines it.

use pep440_rs::VersionSpecifiers;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Metadata {
    #[serde(default)]
    pub dependencies: Vec<String>,
    pub requires_python: Option<VersionSpecifiers>,
}

/// The script's `# /// script` block, if it has one.
pub fn read(source: &str) -> Result<Option<Metadata>, String> {
    // Editors leave blanks at the ends of lines, and older ones end them with a lone CR.
    let source = source.replace("\r\n", "\n");
    let mut lines = source.split(['\n', '\r']).map(str::trim_end);
    if !lines.any(|line| line == "# /// script") {
        return Ok(None);
    }
    let comment =
        lines.map_while(|line| if line == "#" { Some("") } else { line.strip_prefix("# ") });
    let comment: Vec<_> = comment.collect();
    // The last closing line counts, as a TOML string may hold one too.
    let end = comment.iter().rposition(|&line| line == "///").ok_or(
        "the block needs a closing `# ///`, and each line in it must start with `#` and a space",
    )?;
    toml::from_str(&comment[..end].join("\n")).map(Some).map_err(|error| error.to_string())
}
