// What the run of an agent tells and returns, and the functions that take part in it.

/** What some replies of a model used together, as far as its server reported that. */
export interface Usage {
  calls: number;
  inputTokens: number;
  outputTokens: number;
}

/** An agent's answer or its reason for failing, with what it printed and what its model used. */
export type Finished = ({ ok: string; err?: never } | { err: string; ok?: never }) & {
  printed: string;
  droppedBytes: number;
  usage: Usage;
};

/** A call that an agent makes. Its text is not trusted. */
export interface AgentCall {
  type: "call";
  /** The events about this call have the same id. */
  id: number;
  /** The operation, such as `files.write_text`. */
  method: string;
  /** Its arguments, as JSON-RPC encodes them. */
  params: Record<string, any>;
  /** Whether it only looks or asks. */
  readOnly: boolean;
}

/** Something that happens in a run. More types may come. Its text is not trusted. */
export type AgentEvent =
  | AgentCall
  | {
      type: "result";
      id: number;
      method: string;
      result?: any;
      error?: { code: string; message: string };
    }
  | { type: "log" | "print"; text: string }
  | { type: "progress" | "text"; id: number; text: string }
  | { type: "retry"; id: number; text: string; waitMs: number }
  | { type: "usage"; id: number; usage: Usage }
  | { type: "resumed"; calls: number }
  | ({ type: "finished" } & Finished);

/** The body of a request to Chat Completions, without `model`. */
export interface ModelRequest {
  messages: any[];
  tools?: any[];
  max_tokens?: number;
  temperature?: number;
  response_format?: any;
}

/** Text, or in the JSON of Chat Completions a message, a completion or a chunk of one. */
export type ModelPiece = string | object;

/** Gives a reply whole, or as a stream of pieces. */
export type ModelFunction = (
  request: ModelRequest,
  context: { signal: AbortSignal },
) => ModelOutput | PromiseLike<ModelOutput>;

export type ModelOutput = ModelPiece | Iterable<ModelPiece> | AsyncIterable<ModelPiece>;
