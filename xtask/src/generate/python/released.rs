//! Where the released Python API departs from the rules. What is new needs no entry here.

use crate::generate::contract::Version;

/// The version of the WIT that these tables describe. They say nothing of what came later.
pub const VERSION: Version = (1, 0, 0);

/// The functions that only hand-written methods call.
pub const HAND_WRITTEN: [&str; 6] = [
    "files.write_text",
    "process.run",
    "process.spawn",
    "process.read_text",
    "process.read_bytes",
    "process.wait",
];

/// Methods with their own name, order or defaults. `new:old` renames a parameter. An option of
/// [`VERSION`] that is not listed is not offered, and later options follow as keywords.
pub const SIGNATURES: [(&str, &str); 17] = [
    ("files.read_text", "read(path)"),
    ("files.read_page", "read_page(path, offset=0, limit=None, *, max_binary=None)"),
    ("files.write_bytes", "write(path, content)"),
    ("files.create", "create(path, content='')"),
    ("files.replace", "edit(path, edits)"),
    ("files.list", "list(path='.')"),
    ("files.find", "find(pattern='', path=None, *, ignore_case=False, max_results=None)"),
    ("files.glob", "glob(pattern, path=None, *, ignore_case=False, max_results=None)"),
    (
        "files.grep",
        "grep(pattern, path=None, *, glob=None, regex=False, context=0, ignore_case=False, \
         max_results=None)",
    ),
    (
        "packages.add",
        "add(*requirements, requirement_files=(), wheels_only=None, upgrade=False, timeout=None)",
    ),
    ("packages.remove", "remove(*names)"),
    ("process.write", "write(content:data)"),
    ("interpreter.run", "run(code, **options)"),
    ("snapshots.diff", "diff(snapshot:id, later=None)"),
    ("snapshots.restore", "restore(snapshot:id)"),
    ("snapshots.delete", "delete(snapshot:id)"),
    ("model.chat", "chat(messages, *, tools=(), max_tokens=None, temperature=None)"),
];

/// Records that have a hand-written type in `_values.py`, with the function that reads each.
pub const OWN_TYPES: [(&str, &str, &str); 6] = [
    ("text", "Text", "_values.read_text"),
    ("found", "Found[str]", "_values.read_found"),
    ("hits", "Found[Hit]", "read_hits"),
    ("file", "", ""),
    ("text-output", "Output[str]", "_values.read_output"),
    ("byte-output", "Output[bytes]", "_values.read_output"),
];

/// Text that names a file, though its own name does not say so.
pub const PATHS: [&str; 9] = [
    "files.workdir",
    "files.move.source",
    "files.move.destination",
    "files.glob.pattern",
    "search-options.glob",
    "entry.name",
    "change.name",
    "run-options.args",
    "run-options.cwd",
];

/// Members with their own type, and the function that encodes it.
pub const OWN_MEMBERS: [(&str, &str, &str); 9] = [
    (
        "files.upload.files",
        "Mapping[Any, Data] | Iterable[tuple[AnyPath, Data]]",
        "_values.write_files",
    ),
    ("snapshots.diff.id", "Snapshot | str", "snapshot_id"),
    ("snapshots.diff.later", "Snapshot | str", "snapshot_id"),
    ("snapshots.restore.id", "Snapshot | str", "snapshot_id"),
    ("snapshots.delete.id", "Snapshot | str", "snapshot_id"),
    ("message.role", r#"Literal["system", "user", "assistant", "tool"]"#, ""),
    ("turn.role", r#"Literal["system", "user", "assistant", "tool"]"#, ""),
    ("chat-options.response-schema", "Mapping[str, Any]", "_values.write_json"),
    ("tool.parameters", "Mapping[str, Any]", "_values.write_json"),
];

/// Options of the sandbox with their own type, and the function that encodes it.
pub const OWN_OPTIONS: [(&str, &str, &str); 5] = [
    ("python", "HostPath", ""),
    ("expose", "Iterable[int | str]", "each(str)"),
    ("mounts", "Iterable[Mount | HostPath]", "each(write_mount)"),
    ("read_only", "Iterable[AnyPath]", "each(spell)"),
    ("env", "Mapping[str, str]", "variables"),
];

/// The types of options that `_values.py` defines.
pub const OWN_OPTION_TYPES: [&str; 1] = ["Mount"];
