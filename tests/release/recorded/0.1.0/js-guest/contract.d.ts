// Generated from the WIT by xtask/bindings. Do not edit.

export type Kind = "file" | "directory" | "link" | "other";

export interface Entry {
  name: string;
  kind: Kind;
  size: number;
  modifiedMs: number;
}

export interface Text {
  content: string;
  encoding: string;
}

export interface Page {
  content: string;
  encoding: string;
  binary?: Uint8Array;
  startLine: number;
  endLine: number;
  totalLines?: number;
  nextOffset?: number;
  truncated: boolean;
}

export interface PageOptions {
  offset?: number;
  limit?: number;
  maxBinary?: number;
}

export type Occurrences = "only" | "first" | "all";

export interface Edit {
  oldText: string;
  newText: string;
  occurrences: Occurrences;
  startLine?: number;
  endLine?: number;
}

export interface SearchOptions {
  path?: string;
  maxResults?: number;
  ignoreCase?: boolean;
  glob?: string;
  regex?: boolean;
  context?: number;
}

export interface Found {
  paths: Array<string>;
  cut?: string;
}

export interface Hit {
  path: string;
  line: number;
  text: string;
  before: Array<string>;
  after: Array<string>;
}

export interface Hits {
  hits: Array<Hit>;
  cut?: string;
}

export interface File {
  path: string;
  content: Uint8Array;
}

export interface Transfer {
  path: string;
  content?: Uint8Array;
  error?: { code: string; message: string };
}

export interface Files {
  workdir(): string;
  stat(path: string): Entry;
  readText(path: string): Text;
  readBytes(path: string): Uint8Array;
  readRange(path: string, offset: number, length: number): Uint8Array;
  readPage(path: string, options?: PageOptions): Page;
  writeText(path: string, content: string): void;
  writeBytes(path: string, content: Uint8Array): void;
  create(path: string, content: string): void;
  makeDirectory(path: string): void;
  replace(path: string, edits: Array<Edit>): number;
  move(source: string, destination: string, overwrite?: boolean): void;
  delete(path: string, recursive?: boolean): void;
  list(path: string): Array<Entry>;
  find(pattern: string, options?: SearchOptions): Found;
  glob(pattern: string, options?: SearchOptions): Found;
  grep(pattern: string, options?: SearchOptions): Hits;
  upload(files: Array<File>): Array<Transfer>;
  download(paths: Array<string>): Array<Transfer>;
}

export interface Package {
  name: string;
  version: string;
}

export interface InstallOptions {
  requirementFiles?: Array<string>;
  wheelsOnly?: boolean;
  upgrade?: boolean;
  timeoutMs?: number;
}

export interface Packages {
  add(requirements: Array<string>, options?: InstallOptions): Array<Package>;
  remove(names: Array<string>): Array<Package>;
  list(): Array<Package>;
}

export type Program =
  | { file: string }
  | { module: string }
  | { source: string }
  | { shell: string }
  | { exec: string };

export interface RunOptions {
  args?: Array<string>;
  input?: Uint8Array;
  env?: Array<[string, string]>;
  cwd?: string;
  timeoutMs?: number;
  maxOutput?: number;
  mergeOutput?: boolean;
  lossless?: boolean;
}

export interface Outcome {
  stdout: string;
  stderr: string;
  exitCode: number;
  timedOut: boolean;
  truncated: boolean;
  droppedBytes: number;
  limit?: string;
  notices: Array<string>;
  durationMs: number;
}

export interface TextOutput {
  stdout: string;
  stderr: string;
  droppedBytes: number;
  done: boolean;
}

export interface ByteOutput {
  stdout: Uint8Array;
  stderr: Uint8Array;
  droppedBytes: number;
  done: boolean;
}

export interface Process {
  run(program: Program, options?: RunOptions): Outcome;
  spawn(program: Program, options?: RunOptions): number;
  readText(handle: number, waitMs: number): TextOutput;
  readBytes(handle: number, waitMs: number): ByteOutput;
  write(handle: number, data: Uint8Array): void;
  closeInput(handle: number): void;
  wait(handle: number, waitMs?: number): Outcome | undefined;
  kill(handle: number): Outcome;
}

export interface CellOptions {
  timeoutMs?: number;
  maxOutput?: number;
}

export interface Cell {
  stdout: string;
  stderr: string;
  value?: string;
  error?: string;
  images: Array<Uint8Array>;
  timedOut: boolean;
  truncated: boolean;
  restarted: boolean;
  notices: Array<string>;
}

export interface Interpreter {
  run(code: string, options?: CellOptions): Cell;
  restart(): void;
}

export interface Snapshot {
  id: string;
  label?: string;
  createdMs: number;
}

export type ChangeKind = "added" | "removed" | "modified";

export interface Change {
  name: string;
  kind: ChangeKind;
}

export interface Difference {
  files: Array<Change>;
  packages: Array<Change>;
  patch: string;
  truncated: boolean;
}

export interface Snapshots {
  take(label?: string): Snapshot;
  list(): Array<Snapshot>;
  diff(id: string, later?: string): Difference;
  restore(id: string): Snapshot;
  delete(id: string): void;
}

export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
}

export interface Message {
  role: string;
  content: string;
  toolCalls: Array<ToolCall>;
  toolCallId?: string;
}

export interface Tool {
  name: string;
  description: string;
  parameters: string;
}

export interface ChatOptions {
  tools?: Array<Tool>;
  maxTokens?: number;
  temperature?: number;
}

export interface Completion {
  message: Message;
  finishReason: string;
  inputTokens: number;
  outputTokens: number;
}

export interface Model {
  chat(messages: Array<Message>, options?: ChatOptions): Completion;
}

export interface Log {
  info(message: string): void;
}

export interface Contract {
  files: Files;
  packages: Packages;
  process: Process;
  interpreter: Interpreter;
  snapshots: Snapshots;
  model: Model;
  log: Log;
}
