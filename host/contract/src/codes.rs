// Generated from the WIT by `cargo xtask generate`. Do not edit.

//! The kinds of failure.

codes! {
    /// The path, process or snapshot does not exist.
    NotFound = "not-found",
    /// The file's mode or a read-only mount forbids it, as it would for a script.
    PermissionDenied = "permission-denied",
    /// The sandbox does not grant this interface to the caller.
    Denied = "denied",
    /// Something is already at the path.
    AlreadyExists = "already-exists",
    /// The path is a folder, and the call needs a file.
    IsDirectory = "is-directory",
    /// The path, or a part of it, is not a folder.
    NotDirectory = "not-directory",
    /// The path is a FIFO, a socket or a device.
    NotAFile = "not-a-file",
    /// The file is binary, and the call needs text.
    NotText = "not-text",
    /// An argument is malformed.
    InvalidInput = "invalid-input",
    /// The input or the result is past a limit.
    TooLarge = "too-large",
    /// The text to replace is not in the file.
    NoMatch = "no-match",
    /// The text to replace is in the file more than once.
    Ambiguous = "ambiguous",
    /// Symbolic links lead in a circle.
    LinkLoop = "link-loop",
    /// The folder has entries.
    NotEmpty = "not-empty",
    /// The disk, or the sandbox's share of it, is full.
    NoSpace = "no-space",
    /// The installer failed.
    InstallFailed = "install-failed",
    /// The operation passed its time limit.
    TimedOut = "timed-out",
    /// Another program is using the sandbox.
    Busy = "busy",
    /// The sandbox or stream is closed.
    Closed = "closed",
    /// This machine lacks something that the operation needs.
    Unavailable = "unavailable",
    /// The model's server failed.
    ModelFailed = "model-failed",
    /// The model's budget is spent.
    BudgetExceeded = "budget-exceeded",
    /// A plugin or a function of the host failed.
    ToolFailed = "tool-failed",
    /// The request does not fit in the model's context.
    PromptTooLong = "prompt-too-long",
    /// The run was stopped during this call, which may have had its effect.
    Interrupted = "interrupted",
    /// Any other failure of the system.
    Io = "io",
}
