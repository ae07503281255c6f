/** A failed call. `code` is its kind as the WIT spells it, such as `not-found` or `denied`. */
export class RunyardError extends Error {
  override name = "RunyardError";

  constructor(
    message: string,
    readonly code: string,
  ) {
    super(message);
  }
}
