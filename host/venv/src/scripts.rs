//! The first lines of the scripts in a venv's `bin`, which name the venv's place.

use std::{io, path::Path};

use cap_std::fs::Dir;

use super::tree;

const MAX_SCRIPT: u64 = 4 << 20;
/// The longest `#!` line that every kernel reads whole.
const MAX_LINE: usize = 127;

/// Both sh and Python read this, and it holds no path to quote.
const RELATIVE: &str =
    "#!/bin/sh\n'''exec' \"$(dirname -- \"$(realpath -- \"$0\")\")\"/python \"$0\" \"$@\"\n' '''\n";

/// The first lines of a script that the Python of the venv at `place` runs.
pub(super) fn header(place: &Path) -> String {
    place
        .to_str()
        .map(|place| format!("#!{place}/bin/python"))
        .filter(|line| line.len() <= MAX_LINE && !line.contains(char::is_whitespace))
        .map_or_else(|| RELATIVE.into(), |line| line + "\n")
}

/// The content of a file in `bin`, if it is a script.
pub(super) fn read(bin: &Dir, path: impl AsRef<Path>) -> Option<Vec<u8>> {
    tree::read(bin, &path, 2).ok().filter(|start| start == b"#!")?;
    tree::read(bin, path, MAX_SCRIPT).ok().filter(|script| (script.len() as u64) < MAX_SCRIPT)
}

/// Has the scripts in `bin` that name some venv's Python name the one at `place`.
pub(super) fn point_at(bin: &Dir, place: &Path) -> io::Result<()> {
    const DRAFT: &str = ".script";
    let header = header(place);
    for name in tree::names(bin)? {
        if let Some(script) = read(bin, &name).and_then(|script| with_header(&script, &header)) {
            tree::write(bin, DRAFT, script, 0o755)?;
            bin.rename(DRAFT, bin, name)?;
        }
    }
    Ok(())
}

/// The script with another header, unless it needs none.
fn with_header(script: &[u8], header: &str) -> Option<Vec<u8>> {
    let text = script.utf8_chunks().next()?.valid();
    // Installers go through sh where the path is too long for `#!`, or has a space.
    let (command, length, flags_fit) = match text.strip_prefix("#!/bin/sh\n'''exec' ") {
        Some(rest) => {
            let (command, body) = rest.split_once("\n' '''\n")?;
            (command.trim_start_matches(['"', '\'']), text.len() - body.len(), false)
        }
        None => {
            let (command, body) = text.strip_prefix("#!")?.split_once('\n')?;
            (command, text.len() - body.len(), header != RELATIVE)
        }
    };
    let (place, program) = command.rsplit_once("/bin/")?;
    let names_a_venv = place.starts_with('/') && !matches!(place, "/usr" | "/usr/local");
    if !names_a_venv || !program.starts_with("py") || text.starts_with(header) {
        return None;
    }
    let flags = program.find(' ').filter(|_| flags_fit).map_or("", |space| &program[space..]);
    Some([header.trim_end().as_bytes(), flags.as_bytes(), b"\n", &script[length..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(script: &str, place: &str) -> Option<String> {
        let script = with_header(script.as_bytes(), &header(place.as_ref()))?;
        Some(String::from_utf8(script).unwrap())
    }

    #[test]
    fn both_forms_of_header_are_replaced() {
        let long = "#!/bin/sh\n'''exec' \"/a b/bin/python3\" \"$0\" \"$@\"\n' '''\nbody";
        assert_eq!(moved(long, "/venv").unwrap(), "#!/venv/bin/python\nbody");
        let short = "#!/old/bin/python3.12 -E\nbody";
        assert_eq!(moved(short, "/venv").unwrap(), "#!/venv/bin/python -E\nbody");
        assert_eq!(moved(short, "/a b").unwrap(), format!("{RELATIVE}body"));
    }

    #[test]
    fn other_scripts_are_left_alone() {
        for script in ["#!/bin/sh\nls", "#!/usr/bin/python3\n", "#!/usr/bin/env python\n", RELATIVE]
        {
            assert_eq!(moved(script, "/venv"), None, "{script}");
        }
    }
}
