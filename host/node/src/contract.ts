// Generated from the WIT by `cargo xtask generate`. Do not edit.

/** What is at a path. */
export type Kind = "file" | "directory" | "link" | "other";

/** A name in a folder. */
export interface Entry {
  /** The last part of the path. */
  name: string;
  /** What it is. */
  kind: Kind;
  /** Its length in bytes. */
  size: number;
  /** When it last changed, in milliseconds since 1970. */
  modifiedMs: number;
}

/** How to list a folder. */
export interface ListOptions {
  /** How many entries to return at most. */
  maxResults?: number;
}

/** The entries of a folder, or the first of them. */
export interface Listing {
  /** The entries, sorted by name. */
  entries: Array<Entry>;
  /** Why some are missing: `results`. */
  cut?: string;
}

/** A whole text file. */
export interface Text {
  /** The text, with its own line ends. */
  content: string;
  /** The encoding that was found or assumed, such as `utf-8`. */
  encoding: string;
}

/** Some lines of a file, or all of a small binary one. */
export interface Page {
  /** The lines with their own line ends, so that pages joined give the text. */
  content: string;
  /** The encoding that was found or assumed, or `binary`. */
  encoding: string;
  /** The bytes of a binary file. The other fields are then empty. */
  binary?: Uint8Array;
  /** The number of the first line: the offset plus one. */
  startLine: number;
  /** The number of the last line. It is below `startLine` if the page has no lines. */
  endLine: number;
  /** The number of lines in the file. It is absent if a large file was not read to its end. */
  totalLines?: number;
  /** The offset of the next page, if there is one. */
  nextOffset?: number;
  /** Whether the size cap cut the page. A notice then follows the lines in `content`. */
  truncated: boolean;
}

/** Which page to read. */
export interface PageOptions {
  /** How many lines to skip. */
  offset?: number;
  /** How many lines to return at most. */
  limit?: number;
  /** The size in bytes of the largest binary file to return. */
  maxBinary?: number;
  /** Whether the first line keeps a UTF-8 byte order mark, as U+FEFF. */
  keepBom?: boolean;
  /** Whether to leave the notice out of a page that was cut, which `truncated` still tells. */
  omitNotice?: boolean;
}

/** Which occurrences an edit replaces. */
export type Occurrences = "only" | "first" | "all";

/** One exact replacement. */
export interface Edit {
  /** The text to find. Its line ends also match the file's own. */
  oldText: string;
  /** The text to put in its place. */
  newText: string;
  /** Which occurrences to replace. */
  occurrences: Occurrences;
  /** The first line to search. */
  startLine?: number;
  /** The last line to search. */
  endLine?: number;
}

/** Where and how to search. */
export interface SearchOptions {
  /** The folder to search. For `grep` it may be a file. */
  path?: string;
  /** How many results to return at most. */
  maxResults?: number;
  /** Whether upper and lower case are the same. */
  ignoreCase?: boolean;
  /** For `grep`: search only the files that match this glob. */
  glob?: string;
  /** For `grep`: whether the pattern is a regular expression, not literal text. */
  regex?: boolean;
  /** For `grep`: how many lines to give before and after each match. */
  context?: number;
  /** Whether to leave out `.git`, and what `.gitignore`, `.ignore` and `.git/info/exclude` name. */
  skipIgnored?: boolean;
}

/** The files that a search found. */
export interface Found {
  /** Their paths, sorted, each beginning with the search's `path` as it was given. */
  paths: Array<string>;
  /** Why some may be missing: `unreadable`, `results`, `time` or `depth`. */
  cut?: string;
}

/** A line that holds a match. */
export interface Hit {
  /** The file, spelled as in `found`. */
  path: string;
  /** The line's number. */
  line: number;
  /** The line, without its line end. */
  text: string;
  /** The context lines before it. */
  before: Array<string>;
  /** The context lines after it. */
  after: Array<string>;
}

/** The lines that a search found. */
export interface Hits {
  /** The lines, by path and number. */
  hits: Array<Hit>;
  /** Why some may be missing, as in `found`. */
  cut?: string;
}

/** A file to upload. */
export interface File {
  /** Where to put it. */
  path: string;
  /** Its bytes. */
  content: Uint8Array;
}

/** What became of one file of a batch. */
export interface Transfer {
  /** The path as it was given. */
  path: string;
  /** The bytes of a file that was downloaded. */
  content?: Uint8Array;
  /** Why this file failed. */
  error?: { code: string; message: string };
}

/**
 * Files, as the sandbox's own processes see them.
 *
 * A relative path starts at the workspace. Links are followed as the shell follows them, and no
 * path leads out of the sandbox. In a name that is not UTF-8, each stray byte `b` is spelled
 * U+10FF00 + `b`, in results and in arguments alike.
 *
 * Lines end at LF, CRLF or a lone CR, and are numbered from 1. Text may be UTF-8, UTF-16 with a
 * byte order mark, or a single-byte encoding; the mark is not part of the text.
 *
 * Writes are atomic, make missing parent folders, and keep a file's mode.
 *
 * Any call may fail with `not-found`, `not-directory`, `permission-denied` or, for a malformed
 * path, `invalid-input`. One that needs a file fails with `is-directory` or `not-a-file`.
 */
export interface Files {
  /** The workspace's absolute path, which is also the working folder of runs. */
  workdir(): string;
  /** Describes what a path leads to, following links. */
  stat(path: string): Entry;
  /** Reads a whole text file. Fails with `not-text` or `too-large`. */
  readText(path: string): Text;
  /** Reads a whole file. Fails with `too-large`. */
  readBytes(path: string): Uint8Array;
  /** Reads up to `length` bytes from byte `offset` on. Fails with `too-large`. */
  readRange(path: string, offset: number, length: number): Uint8Array;
  /** Reads a page of lines. A binary file past the preview cap is `too-large`. */
  readPage(path: string, options?: PageOptions): Page;
  /** Creates or overwrites a file with UTF-8 text. */
  writeText(path: string, content: string): void;
  /** Creates or overwrites a file. */
  writeBytes(path: string, content: Uint8Array): void;
  /** Creates a file with UTF-8 text. Fails with `already-exists`. */
  create(path: string, content: string): void;
  /** Makes a folder and its parents, unless it is there. A file in its place is `already-exists`. */
  makeDirectory(path: string): void;
  /**
   * Applies edits in order, all or none, and returns how many occurrences were replaced. No
   * other byte changes. Fails with `no-match`, `ambiguous`, `not-text`, `too-large` or, for an
   * empty `oldText`, `invalid-input`.
   */
  replace(path: string, edits: Array<Edit>): number;
  /** Moves a file, link or folder. Without `overwrite`, fails with `already-exists`. */
  move(source: string, destination: string, overwrite?: boolean): void;
  /**
   * Deletes a file, or a link and not its target. A folder needs `recursive`, or the call fails
   * with `is-directory`.
   */
  delete(path: string, recursive?: boolean): void;
  /** Lists a folder, sorted by name. Links in it are not followed. */
  list(path: string): Array<Entry>;
  /** Lists a folder as `list` does, up to a number of entries. */
  listEntries(path: string, options?: ListOptions): Listing;
  /** Finds the files whose path below the search's folder matches a regular expression. */
  find(pattern: string, options?: SearchOptions): Found;
  /** Finds the files that match a glob. Without a slash it matches a name at any depth. */
  glob(pattern: string, options?: SearchOptions): Found;
  /** Finds the lines that hold a pattern. Binary files and `.git` are skipped. */
  grep(pattern: string, options?: SearchOptions): Hits;
  /** Writes several files, with an outcome for each in the same order. */
  upload(files: Array<File>): Array<Transfer>;
  /** Reads several files, with an outcome for each in the same order. */
  download(paths: Array<string>): Array<Transfer>;
}

/** An installed distribution. */
export interface Package {
  /** Its name, as its metadata spells it. */
  name: string;
  /** Its version. */
  version: string;
}

/** How to install. */
export interface InstallOptions {
  /** Requirements files in the sandbox to install as well. */
  requirementFiles?: Array<string>;
  /** Whether to refuse packages that must be built from source. */
  wheelsOnly?: boolean;
  /** Whether to upgrade named packages that are already installed. */
  upgrade?: boolean;
  /** The time limit in milliseconds, or 0 for none. */
  timeoutMs?: number;
}

/**
 * The Python packages in the sandbox's own venv.
 *
 * A change that fails or is cancelled leaves the venv as it was.
 */
export interface Packages {
  /**
   * Installs requirements such as `pandas>=2`, and returns the packages that are new or changed.
   * An option in place of a name is `invalid-input`; a failure has the code `install-failed`.
   */
  add(requirements: Array<string>, options?: InstallOptions): Array<Package>;
  /** Removes packages by name, and returns those that were there. */
  remove(names: Array<string>): Array<Package>;
  /** Lists the installed packages, sorted by name. */
  list(): Array<Package>;
}

/** What to run. */
export type Program =
  /** A Python file, by path. */
  | { file: string }
  /** A Python module, as with `python -m`. */
  | { module: string }
  /** Python source text. */
  | { source: string }
  /** A shell command. */
  | { shell: string }
  /** An executable, by path or by its name on `PATH`. */
  | { exec: string };

/** How to run it. */
export interface RunOptions {
  /** The program's arguments. */
  args?: Array<string>;
  /** Its standard input, which then ends. */
  input?: Uint8Array;
  /** Environment variables to add. */
  env?: Array<[string, string]>;
  /** Its working folder, in place of the workspace. */
  cwd?: string;
  /** The time limit in milliseconds, or 0 for none. By default `spawn` has none. */
  timeoutMs?: number;
  /** How many bytes of each stream to keep. Past that the middle is dropped. */
  maxOutput?: number;
  /** Whether standard error goes to standard output, in the order written. */
  mergeOutput?: boolean;
  /**
   * For `spawn`: whether the process waits when unread output reaches the cap, so that none
   * is dropped.
   */
  lossless?: boolean;
}

/** How a run ended. */
export interface Outcome {
  /** Standard output as UTF-8, with a marker where bytes were dropped. */
  stdout: string;
  /** Standard error, likewise. */
  stderr: string;
  /** The exit code, minus the signal's number if one killed it, or 124 after a timeout. */
  exitCode: number;
  /** Whether the time limit ended it. */
  timedOut: boolean;
  /** Whether any output was dropped. */
  truncated: boolean;
  /** How many bytes were dropped from both streams. */
  droppedBytes: number;
  /** The limit that ended it: `time`, `memory`, `processes`, `disk` or `lifetime`. */
  limit?: string;
  /** What the sandbox has to say: the limit that was hit, or a host that was refused. */
  notices: Array<string>;
  /** How long it ran, in milliseconds. */
  durationMs: number;
}

/** What a background process wrote since the last read, as text. */
export interface TextOutput {
  /** New standard output. */
  stdout: string;
  /** New standard error. */
  stderr: string;
  /** How many bytes were dropped unread. */
  droppedBytes: number;
  /** Whether the process has ended and all its output is read. */
  done: boolean;
}

/** What a background process wrote since the last read, byte for byte. */
export interface ByteOutput {
  /** New standard output. */
  stdout: Uint8Array;
  /** New standard error. */
  stderr: Uint8Array;
  /** How many bytes were dropped unread. */
  droppedBytes: number;
  /** Whether the process has ended and all its output is read. */
  done: boolean;
}

/**
 * Confined native processes.
 *
 * A program that fails is an `outcome`, not an `error`. Runs share a loopback and process ids. What
 * a run leaves in the background lives until the sandbox closes, unless a limit or `kill` ends
 * the run, which ends its whole tree.
 */
export interface Process {
  /**
   * Runs a program until it exits. A NUL in an argument is `invalid-input`. An executable that
   * is missing or cannot be started exits with 127 or 126, as in a shell.
   */
  run(program: Program, options?: RunOptions): Outcome;
  /**
   * Starts a program in the background and returns its handle. Without `input`, its standard
   * input stays open. An unknown handle is `not-found` in the calls below.
   */
  spawn(program: Program, options?: RunOptions): number;
  /** Takes unread output, waiting up to `waitMs` for some. */
  readText(handle: number, waitMs: number): TextOutput;
  /** Takes unread output as bytes, waiting up to `waitMs` for some. */
  readBytes(handle: number, waitMs: number): ByteOutput;
  /** Writes to the process's standard input. If that is closed, the code is `closed`. */
  write(handle: number, data: Uint8Array): void;
  /** Ends the process's standard input. */
  closeInput(handle: number): void;
  /**
   * Waits for the process to exit, and returns none if `waitMs` passes first. The outcome
   * holds the output that is still unread.
   */
  wait(handle: number, waitMs?: number): Outcome | undefined;
  /** Ends the process and everything it started. */
  kill(handle: number): Outcome;
}

/** How to run a cell. */
export interface CellOptions {
  /** The time limit in milliseconds, or 0 for none. It interrupts the cell and keeps the state. */
  timeoutMs?: number;
  /** How many bytes of each stream to keep. Past that the middle is dropped. */
  maxOutput?: number;
}

/** What a cell produced. */
export interface Cell {
  /** Standard output, including that of subprocesses and C code. */
  stdout: string;
  /** Standard error, likewise. */
  stderr: string;
  /** The last expression's value as text, unless it is `None`. */
  value?: string;
  /** The traceback of the cell's own frames if it raised, or why the interpreter ended in it. */
  error?: string;
  /** Its matplotlib figures and PIL images, as PNG. */
  images: Array<Uint8Array>;
  /** Whether the time limit interrupted it. */
  timedOut: boolean;
  /** Whether any output was dropped. */
  truncated: boolean;
  /** Whether a crash or a limit ended the interpreter, so that its variables are gone. */
  restarted: boolean;
  /** What the sandbox has to say: why it restarted, or a host that was refused. */
  notices: Array<string>;
}

/**
 * A confined Python that keeps its variables from one cell to the next.
 *
 * Denying `process` denies this interface too.
 */
export interface Interpreter {
  /** Runs a cell. Top-level `await` works. An exception is in the result, not an `error`. */
  run(code: string, options?: CellOptions): Cell;
  /** Forgets all variables. */
  restart(): void;
}

/** A saved state. */
export interface Snapshot {
  /** Its name in the calls below. */
  id: string;
  /** The label it was given. */
  label?: string;
  /** When it was taken, in milliseconds since 1970. */
  createdMs: number;
}

/** How something differs. */
export type ChangeKind = "added" | "removed" | "modified";

/** A path or package that differs. */
export interface Change {
  /** The path below the workspace, or the package's name. */
  name: string;
  /** How it differs. */
  kind: ChangeKind;
}

/** What differs between two states. */
export interface Difference {
  /** The paths of the workspace, sorted. */
  files: Array<Change>;
  /** The packages, sorted. */
  packages: Array<Change>;
  /** A unified diff of the text files. */
  patch: string;
  /** Whether the size cap cut the patch. */
  truncated: boolean;
}

/**
 * Saved states of the workspace and the packages, kept out of the sandbox's reach.
 *
 * An unknown id is `not-found`.
 */
export interface Snapshots {
  /** Saves the present state. */
  take(label?: string): Snapshot;
  /** Lists the snapshots, oldest first. */
  list(): Array<Snapshot>;
  /** Compares a snapshot with a later one, or with the present state. */
  diff(id: string, later?: string): Difference;
  /**
   * Goes back to a snapshot, and returns a new one of the state that it replaced. It ends all
   * runs. While another program has the sandbox open, the code is `busy`.
   */
  restore(id: string): Snapshot;
  /** Deletes a snapshot. */
  delete(id: string): void;
}

/** A model's request to use a tool. */
export interface ToolCall {
  /** The id that the answering message repeats. */
  id: string;
  /** The tool's name. */
  name: string;
  /** The arguments as the model wrote them: JSON, if all went well. */
  arguments: string;
}

/** One turn of a conversation. */
export interface Message {
  /** `system`, `user`, `assistant` or `tool`. */
  role: string;
  /** The text. */
  content: string;
  /** In an `assistant` message, the tools that it asks for. */
  toolCalls: Array<ToolCall>;
  /** In a `tool` message, the call that it answers. */
  toolCallId?: string;
}

/** A tool that the model may ask for. */
export interface Tool {
  /** Its name. */
  name: string;
  /** What it does. */
  description: string;
  /** A JSON Schema of its arguments. */
  parameters: string;
}

/** How to complete. */
export interface ChatOptions {
  /** The tools on offer. */
  tools?: Array<Tool>;
  /** How many tokens the reply may have. */
  maxTokens?: number;
  /** The sampling temperature. */
  temperature?: number;
  /** A JSON Schema. The reply's text is then JSON that follows it, if the server can do that. */
  responseSchema?: string;
}

/** A model's reply. */
export interface Completion {
  /** The next message. */
  message: Message;
  /** Why the model stopped, such as `stop`, `tool_calls` or `length`. */
  finishReason: string;
  /** The tokens that the request used. */
  inputTokens: number;
  /** The tokens that the reply used. */
  outputTokens: number;
}

/** An image for the model to look at. */
export interface Attachment {
  /** `image/png`, `image/jpeg`, `image/gif` or `image/webp`. */
  mediaType: string;
  /** The file's content. */
  data: Uint8Array;
}

/** A message that can also hold images, and what the provider needs to see again. */
export interface Turn {
  /** `system`, `user`, `assistant` or `tool`. */
  role: string;
  /** The text. */
  content: string;
  /** In a `user` or `tool` turn, its images. */
  attachments: Array<Attachment>;
  /** In an `assistant` turn, the tools that it asks for. */
  toolCalls: Array<ToolCall>;
  /** In a `tool` turn, the call that it answers. */
  toolCallId?: string;
  /** In an `assistant` turn, the model's reasoning and signatures. Send it back unchanged. */
  providerState?: string;
}

/** A model's reply to `respond` or `start`. */
export interface ModelReply {
  /** The next turn. */
  turn: Turn;
  /**
   * Why the model stopped, such as `stop` or `tool_calls`. After `length`, the text or the
   * last tool call is cut short.
   */
  finishReason: string;
  /** The tokens that the request used. */
  inputTokens: number;
  /** The tokens that the reply used. */
  outputTokens: number;
}

/** What a model wrote since the last read. */
export interface TextDelta {
  /** The new text. */
  text: string;
  /** Whether the reply began again, so that this text replaces all that was read before. */
  restarted: boolean;
  /** Whether the request has ended and all its text is read. */
  done: boolean;
}

/** Chat completion through the host, which chooses the model and keeps the key. */
export interface Model {
  /**
   * Asks for the next message. With no model set up, the call is `denied`. Other failures have
   * the code `model-failed` or `budget-exceeded`.
   */
  chat(messages: Array<Message>, options?: ChatOptions): Completion;
  /**
   * Asks for the next turn. It fails as `chat` does, and with the code `prompt-too-long`. A reply
   * that the provider filtered or broke off is `model-failed`.
   */
  respond(turns: Array<Turn>, options?: ChatOptions): ModelReply;
  /**
   * Starts what `respond` would ask, and returns the request's number at once. Up to 64 may be
   * open. An unknown number is `not-found` in the calls below.
   */
  start(turns: Array<Turn>, options?: ChatOptions): number;
  /** Takes a request's unread text, waiting up to `waitMs` for some. */
  read(request: number, waitMs: number): TextDelta;
  /** Waits for the whole reply, or for its failure, and closes the request. */
  wait(request: number): ModelReply;
  /** Closes a request without waiting. */
  cancel(request: number): void;
}

/** Progress for the person who watches the agent. */
export interface Log {
  /** Shows a line of progress. The host treats it as plain text. */
  info(message: string): void;
}

/** A tool, described as models expect it. */
export interface ToolInfo {
  /** Its name: at most 64 letters, digits, `_` and `-`. */
  name: string;
  /** What it does. */
  description: string;
  /** A JSON Schema of its arguments. */
  parameters: string;
}

/** The plugins and functions of the host that this agent was given. */
export interface Tools {
  /** Lists the tools. If the agent was given none, the call is `denied`. */
  list(): Array<ToolInfo>;
  /**
   * Calls a tool with a JSON object of named arguments, and returns its result as JSON.
   *
   * An unknown name is `not-found`, and a wrong argument `invalid-input`. A tool that fails,
   * crashes or passes a limit gives the code `tool-failed`.
   */
  call(name: string, args: string): string;
}

/** The person for whom the agent works. It is denied unless the host has a way to reach them. */
export interface User {
  /** Succeeds if questions can be asked, and asks nothing. */
  check(): void;
  /** Asks a question and waits for the answer. If none can come, the code is `unavailable`. */
  ask(question: string): string;
}

/** Every interface, by its name. */
export interface Contract {
  files: Files;
  packages: Packages;
  process: Process;
  interpreter: Interpreter;
  snapshots: Snapshots;
  model: Model;
  log: Log;
  tools: Tools;
  user: User;
}
