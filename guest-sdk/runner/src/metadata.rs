//! A script's inline metadata, as PEP 723 defines it.

use serde::Deserialize;

#[derive(Deserialize)]
struct Metadata {
    #[serde(default)]
    dependencies: Vec<String>,
}

/// The requirements in the script's `# /// script` block, or none if it has no such block.
pub fn dependencies(source: &str) -> Result<Option<Vec<String>>, String> {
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
    match toml::from_str::<Metadata>(&comment[..end].join("\n")) {
        Ok(metadata) => Ok(Some(metadata.dependencies)),
        Err(error) => Err(error.to_string()),
    }
}
