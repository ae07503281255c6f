/** A failed call. `code` is its kind as the WIT spells it, such as `not-found` or `denied`. */
export class RunyardError extends Error {
  override name = "RunyardError";
  /** The advice that the message ends in, such as the text nearest to a failed edit. */
  declare hint?: string;
  /** The `err` side that a plugin returned, if `code` is `plugin-failed`. */
  declare value?: unknown;

  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}

/** What an import returns to give the `err` side of its `result`. */
export class Err<Value = unknown> {
  constructor(readonly value?: Value) {}
}
