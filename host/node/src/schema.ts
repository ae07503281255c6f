// Generated from the WIT by `cargo xtask generate`. Do not edit.

/** The named types of the WIT. A generic type is `[name, ...arguments]`. */
export const types = {
  "kind": {"kind": "enum", "interface": "files", "name": "Kind", "fields": {"file": "unit", "directory": "unit", "link": "unit", "other": "unit"}},
  "entry": {"kind": "record", "interface": "files", "name": "Entry", "fields": {"name": "string", "kind": "kind", "size": "u64", "modifiedMs": "s64"}},
  "list-options": {"kind": "options", "interface": "files", "name": "ListOptions", "fields": {"maxResults": "u64"}},
  "listing": {"kind": "getters", "interface": "files", "name": "Listing", "fields": {"entries": ["list", "entry"], "cut": ["option", "string"]}},
  "text": {"kind": "record", "interface": "files", "name": "Text", "fields": {"content": "string", "encoding": "string"}},
  "page": {"kind": "record", "interface": "files", "name": "Page", "fields": {"content": "string", "encoding": "string", "binary": ["option", "bytes"], "startLine": "u64", "endLine": "u64", "totalLines": ["option", "u64"], "nextOffset": ["option", "u64"], "truncated": "bool"}},
  "page-options": {"kind": "options", "interface": "files", "name": "PageOptions", "fields": {"offset": "u64", "limit": "u64", "maxBinary": "u64", "keepBom": "bool", "omitNotice": "bool"}},
  "occurrences": {"kind": "enum", "interface": "files", "name": "Occurrences", "fields": {"only": "unit", "first": "unit", "all": "unit"}},
  "edit": {"kind": "record", "interface": "files", "name": "Edit", "fields": {"oldText": "string", "newText": "string", "occurrences": "occurrences", "startLine": ["option", "u64"], "endLine": ["option", "u64"]}},
  "search-options": {"kind": "options", "interface": "files", "name": "SearchOptions", "fields": {"path": "string", "maxResults": "u64", "ignoreCase": "bool", "glob": "string", "regex": "bool", "context": "u32"}},
  "found": {"kind": "record", "interface": "files", "name": "Found", "fields": {"paths": ["list", "string"], "cut": ["option", "string"]}},
  "hit": {"kind": "record", "interface": "files", "name": "Hit", "fields": {"path": "string", "line": "u64", "text": "string", "before": ["list", "string"], "after": ["list", "string"]}},
  "hits": {"kind": "record", "interface": "files", "name": "Hits", "fields": {"hits": ["list", "hit"], "cut": ["option", "string"]}},
  "file": {"kind": "record", "interface": "files", "name": "File", "fields": {"path": "string", "content": "bytes"}},
  "transfer": {"kind": "record", "interface": "files", "name": "Transfer", "fields": {"path": "string", "content": ["option", "bytes"], "error": ["option", "error"]}},
  "package": {"kind": "record", "interface": "packages", "name": "Package", "fields": {"name": "string", "version": "string"}},
  "install-options": {"kind": "options", "interface": "packages", "name": "InstallOptions", "fields": {"requirementFiles": ["list", "string"], "wheelsOnly": "bool", "upgrade": "bool", "timeoutMs": "u64"}},
  "program": {"kind": "variant", "interface": "process", "name": "Program", "fields": {"file": "string", "module": "string", "source": "string", "shell": "string", "exec": "string"}},
  "run-options": {"kind": "options", "interface": "process", "name": "RunOptions", "fields": {"args": ["list", "string"], "input": "bytes", "env": ["list", ["tuple", "string", "string"]], "cwd": "string", "timeoutMs": "u64", "maxOutput": "u64", "mergeOutput": "bool", "lossless": "bool"}},
  "outcome": {"kind": "getters", "interface": "process", "name": "Outcome", "fields": {"stdout": "string", "stderr": "string", "exitCode": "s32", "timedOut": "bool", "truncated": "bool", "droppedBytes": "u64", "limit": ["option", "string"], "notices": ["list", "string"], "durationMs": "u64"}},
  "text-output": {"kind": "record", "interface": "process", "name": "TextOutput", "fields": {"stdout": "string", "stderr": "string", "droppedBytes": "u64", "done": "bool"}},
  "byte-output": {"kind": "record", "interface": "process", "name": "ByteOutput", "fields": {"stdout": "bytes", "stderr": "bytes", "droppedBytes": "u64", "done": "bool"}},
  "cell-options": {"kind": "options", "interface": "interpreter", "name": "CellOptions", "fields": {"timeoutMs": "u64", "maxOutput": "u64"}},
  "cell": {"kind": "getters", "interface": "interpreter", "name": "Cell", "fields": {"stdout": "string", "stderr": "string", "value": ["option", "string"], "error": ["option", "string"], "images": ["list", "bytes"], "timedOut": "bool", "truncated": "bool", "restarted": "bool", "notices": ["list", "string"]}},
  "snapshot": {"kind": "record", "interface": "snapshots", "name": "Snapshot", "fields": {"id": "string", "label": ["option", "string"], "createdMs": "s64"}},
  "change-kind": {"kind": "enum", "interface": "snapshots", "name": "ChangeKind", "fields": {"added": "unit", "removed": "unit", "modified": "unit"}},
  "change": {"kind": "record", "interface": "snapshots", "name": "Change", "fields": {"name": "string", "kind": "change-kind"}},
  "difference": {"kind": "record", "interface": "snapshots", "name": "Difference", "fields": {"files": ["list", "change"], "packages": ["list", "change"], "patch": "string", "truncated": "bool"}},
  "tool-call": {"kind": "record", "interface": "model", "name": "ToolCall", "fields": {"id": "string", "name": "string", "arguments": "string"}},
  "message": {"kind": "record", "interface": "model", "name": "Message", "fields": {"role": "string", "content": "string", "toolCalls": ["list", "tool-call"], "toolCallId": ["option", "string"]}},
  "tool": {"kind": "record", "interface": "model", "name": "Tool", "fields": {"name": "string", "description": "string", "parameters": "string"}},
  "chat-options": {"kind": "options", "interface": "model", "name": "ChatOptions", "fields": {"tools": ["list", "tool"], "maxTokens": "u32", "temperature": "f64"}},
  "completion": {"kind": "getters", "interface": "model", "name": "Completion", "fields": {"message": "message", "finishReason": "string", "inputTokens": "u64", "outputTokens": "u64"}},
  "tool-info": {"kind": "record", "interface": "tools", "name": "ToolInfo", "fields": {"name": "string", "description": "string", "parameters": "string"}},
};

/** The functions of each interface. */
export const interfaces = {
  files: {
    workdir: {"params": {}, "result": "string"},
    stat: {"params": {"path": "string"}, "result": "entry"},
    readText: {"params": {"path": "string"}, "result": "text"},
    readBytes: {"params": {"path": "string"}, "result": "bytes"},
    readRange: {"params": {"path": "string", "offset": "u64", "length": "u64"}, "result": "bytes"},
    readPage: {"params": {"path": "string", "options": ["option", "page-options"]}, "result": "page"},
    writeText: {"params": {"path": "string", "content": "string"}, "result": "unit"},
    writeBytes: {"params": {"path": "string", "content": "bytes"}, "result": "unit"},
    create: {"params": {"path": "string", "content": "string"}, "result": "unit"},
    makeDirectory: {"params": {"path": "string"}, "result": "unit"},
    replace: {"params": {"path": "string", "edits": ["list", "edit"]}, "result": "u64"},
    move: {"params": {"source": "string", "destination": "string", "overwrite": "bool"}, "result": "unit"},
    delete: {"params": {"path": "string", "recursive": "bool"}, "result": "unit"},
    list: {"params": {"path": "string"}, "result": ["list", "entry"]},
    listEntries: {"params": {"path": "string", "options": ["option", "list-options"]}, "result": "listing"},
    find: {"params": {"pattern": "string", "options": ["option", "search-options"]}, "result": "found"},
    glob: {"params": {"pattern": "string", "options": ["option", "search-options"]}, "result": "found"},
    grep: {"params": {"pattern": "string", "options": ["option", "search-options"]}, "result": "hits"},
    upload: {"params": {"files": ["list", "file"]}, "result": ["list", "transfer"]},
    download: {"params": {"paths": ["list", "string"]}, "result": ["list", "transfer"]},
  },
  packages: {
    add: {"params": {"requirements": ["list", "string"], "options": ["option", "install-options"]}, "result": ["list", "package"]},
    remove: {"params": {"names": ["list", "string"]}, "result": ["list", "package"]},
    list: {"params": {}, "result": ["list", "package"]},
  },
  process: {
    run: {"params": {"program": "program", "options": ["option", "run-options"]}, "result": "outcome"},
    spawn: {"params": {"program": "program", "options": ["option", "run-options"]}, "result": "u32"},
    readText: {"params": {"handle": "u32", "waitMs": "u64"}, "result": "text-output"},
    readBytes: {"params": {"handle": "u32", "waitMs": "u64"}, "result": "byte-output"},
    write: {"params": {"handle": "u32", "data": "bytes"}, "result": "unit"},
    closeInput: {"params": {"handle": "u32"}, "result": "unit"},
    wait: {"params": {"handle": "u32", "waitMs": ["option", "u64"]}, "result": ["option", "outcome"]},
    kill: {"params": {"handle": "u32"}, "result": "outcome"},
  },
  interpreter: {
    run: {"params": {"code": "string", "options": ["option", "cell-options"]}, "result": "cell"},
    restart: {"params": {}, "result": "unit"},
  },
  snapshots: {
    take: {"params": {"label": ["option", "string"]}, "result": "snapshot"},
    list: {"params": {}, "result": ["list", "snapshot"]},
    diff: {"params": {"id": "string", "later": ["option", "string"]}, "result": "difference"},
    restore: {"params": {"id": "string"}, "result": "snapshot"},
    delete: {"params": {"id": "string"}, "result": "unit"},
  },
  model: {
    chat: {"params": {"messages": ["list", "message"], "options": ["option", "chat-options"]}, "result": "completion"},
  },
  log: {
    info: {"params": {"message": "string"}, "result": "unit"},
  },
  tools: {
    list: {"params": {}, "result": ["list", "tool-info"]},
    call: {"params": {"name": "string", "arguments": "string"}, "result": "string"},
  },
};

/** The codes that have a case in `error`. The rest go in `other`. */
export const errorCases = ["not-found", "permission-denied", "denied", "already-exists", "is-directory", "not-directory", "not-a-file", "not-text", "invalid-input", "too-large", "no-match", "ambiguous"];
