//! The terms in which the system call policy is written.

use crate::wire::Request;

/// One rule. The first row that matches a call decides, and a call that none matches is allowed.
pub(super) struct Row {
    pub syscalls: &'static [i64],
    /// All of these must hold.
    pub when: &'static [Test],
    pub then: Action,
}

/// A test of the low half of the argument with this index, which is all of an `int`.
#[derive(Clone, Copy)]
pub(super) enum Test {
    Is(u32, u32),
    IsNot(u32, u32),
    HasAny(u32, u32),
    /// The argument, under a mask, is a value.
    Masked(u32, u32, u32),
    /// The high half is not zero.
    IsWide(u32),
    /// The whole argument is the supervisor's password.
    IsPassword(u32),
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Allow,
    Fail(i32),
    Broker(Request),
}
