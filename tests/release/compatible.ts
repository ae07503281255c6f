// Types with which a recorded consumer compares a release's declarations with today's.

/** Fails to compile unless a `From` can be used as a `To`. */
export type Assignable<From extends To, To> = [From, To];

type Opaque = string | number | boolean | Uint8Array | AbortSignal | undefined | null;

/**
 * The path of every member, and of every member of a parameter, such as `files.grep.regex`.
 * Assignability alone would let an optional member go unnoticed.
 */
export type Paths<T> = T extends Opaque
  ? never
  : T extends (...parameters: infer List) => unknown
    ? Paths<List[number]>
    : T extends ReadonlyArray<infer Item>
      ? Paths<Item>
      : { [Name in keyof T & string]-?: Name | `${Name}.${Paths<T[Name]>}` }[keyof T & string];

/**
 * Each function in `T` as its list of parameters, under the names that `Names` has. Assignability
 * alone would let a function lose its last parameters.
 */
export type Calls<T, Names = T> = T extends (...parameters: infer List) => unknown
  ? List
  : T extends Opaque | ReadonlyArray<unknown>
    ? unknown
    : { [Name in keyof T & keyof Names & string]-?: Calls<T[Name], Names[Name]> };

/** The parameters of a class's constructor, if it is public. */
export type New<T> = T extends new (...parameters: infer List) => unknown ? List : [];
