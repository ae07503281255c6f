//! Compiles the system call [`policy`] to classic BPF.
//!
//! seccompiler is not used: it has no action for user notification, one action to a filter, and no
//! ranges of call numbers, which refusing the x32 ABI and calls newer than the policy takes.

mod policy;
mod rule;

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W,
    SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_USER_NOTIF,
};

use self::rule::{Action, Row, Test};
use crate::{Tier, wire::Request};

const AUDIT_ARCH: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };

/// A `struct sock_filter`.
#[derive(Clone, Copy)]
struct Instruction {
    code: u32,
    operand: u32,
    if_true: u8,
    if_false: u8,
}

/// A jump's distance that stands for "to the next row".
const MISS: u8 = u8::MAX;

/// The program for a tier, and the calls that it sends to the supervisor.
pub(crate) fn build(tier: Tier, password: u64) -> (Vec<u8>, Vec<(i32, Request)>) {
    let own = if tier == Tier::Landlock { policy::LANDLOCK } else { policy::NAMESPACES };
    let mut program = vec![
        load(4),
        jump(BPF_JEQ, AUDIT_ARCH, 1, 0),
        plain(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        load(0),
        jump(BPF_JGT, policy::NEWEST as u32, 0, 1),
        verdict(Action::Fail(libc::ENOSYS)),
    ];
    let mut brokered = Vec::new();
    for row in policy::BOTH.iter().chain(own).filter(|row| !row.syscalls.is_empty()) {
        program.extend(compile(row, password));
        if let Action::Broker(request) = row.then {
            brokered.extend(row.syscalls.iter().map(|&number| (number as i32, request)));
        }
    }
    program.push(verdict(Action::Allow));
    let encode = |step: Instruction| {
        [
            &(step.code as u16).to_ne_bytes()[..],
            &[step.if_true, step.if_false],
            &step.operand.to_ne_bytes(),
        ]
        .concat()
    };
    (program.into_iter().flat_map(encode).collect(), brokered)
}

fn compile(row: &Row, password: u64) -> Vec<Instruction> {
    let (low, high) = (|index| load(16 + 8 * index), |index| load(20 + 8 * index));
    let equals = |value| jump(BPF_JEQ, value, 0, MISS);
    let mut code = vec![load(0)];
    for (&number, remaining) in row.syscalls.iter().zip((0..row.syscalls.len() as u8).rev()) {
        code.push(jump(BPF_JEQ, number as u32, remaining, if remaining == 0 { MISS } else { 0 }));
    }
    for &test in row.when {
        match test {
            Test::Is(index, value) => code.extend([low(index), equals(value)]),
            Test::IsNot(index, value) => code.extend([low(index), jump(BPF_JEQ, value, MISS, 0)]),
            Test::HasAny(index, bits) => code.extend([low(index), jump(BPF_JSET, bits, 0, MISS)]),
            Test::Masked(index, mask, value) => {
                code.extend([low(index), plain(BPF_ALU | BPF_AND, mask), equals(value)])
            }
            Test::IsWide(index) => code.extend([high(index), jump(BPF_JEQ, 0, MISS, 0)]),
            Test::IsPassword(index) => {
                code.extend([
                    low(index),
                    equals(password as u32),
                    high(index),
                    equals((password >> 32) as u32),
                ]);
            }
        }
    }
    code.push(verdict(row.then));
    for (to_end, step) in code.iter_mut().rev().enumerate() {
        for distance in [&mut step.if_true, &mut step.if_false]
            .into_iter()
            .filter(|distance| **distance == MISS)
        {
            *distance = to_end as u8;
        }
    }
    code
}

fn plain(code: u32, operand: u32) -> Instruction {
    Instruction { code, operand, if_true: 0, if_false: 0 }
}

/// Loads the word at this offset of `struct seccomp_data`.
fn load(offset: u32) -> Instruction {
    plain(BPF_LD | BPF_W | BPF_ABS, offset)
}

fn jump(comparison: u32, operand: u32, if_true: u8, if_false: u8) -> Instruction {
    Instruction { code: BPF_JMP | comparison, operand, if_true, if_false }
}

fn verdict(action: Action) -> Instruction {
    let value = match action {
        Action::Allow => SECCOMP_RET_ALLOW,
        Action::Fail(errno) => SECCOMP_RET_ERRNO | errno as u32,
        Action::Broker(_) => SECCOMP_RET_USER_NOTIF,
    };
    plain(BPF_RET, value)
}

#[cfg(test)]
mod tests;
