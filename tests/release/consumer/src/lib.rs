//! Uses all that Runyard has released, so that a breaking change fails to compile.
