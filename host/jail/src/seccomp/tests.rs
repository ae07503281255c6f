//! The assembled programs, run on a small model of the kernel's BPF machine.

use super::*;

const PASSWORD: u64 = 0x1122_3344_5566_7788;
const TIERS: [Tier; 2] = [Tier::Namespaces, Tier::Landlock];

fn evaluate(program: &[u8], arch: u32, syscall: i64, arguments: [u64; 6]) -> u32 {
    let mut data = [(syscall as u32).to_ne_bytes(), arch.to_ne_bytes(), [0; 4], [0; 4]].concat();
    data.extend(arguments.iter().flat_map(|argument| argument.to_ne_bytes()));
    let word = |bytes: &[u8]| u32::from_ne_bytes(*bytes.first_chunk().unwrap());
    let (mut next, mut accumulator) = (0, 0);
    loop {
        let step = &program[8 * next..][..8];
        let operand = word(&step[4..]);
        let branch = |holds: bool| usize::from(step[if holds { 2 } else { 3 }]);
        next += 1;
        match u32::from(u16::from_ne_bytes([step[0], step[1]])) {
            BPF_RET => return operand,
            code if code == BPF_LD | BPF_W | BPF_ABS => {
                accumulator = word(&data[operand as usize..])
            }
            code if code == BPF_ALU | BPF_AND => accumulator &= operand,
            code if code == BPF_JMP | BPF_JEQ => next += branch(accumulator == operand),
            code if code == BPF_JMP | BPF_JGT => next += branch(accumulator > operand),
            code if code == BPF_JMP | BPF_JSET => next += branch(accumulator & operand != 0),
            code => panic!("unknown instruction {code:#x}"),
        }
    }
}

fn rows(tier: Tier) -> impl Iterator<Item = &'static Row> {
    policy::BOTH.iter().chain(if tier == Tier::Landlock {
        policy::LANDLOCK
    } else {
        policy::NAMESPACES
    })
}

/// What the table says, read directly.
fn expected(tier: Tier, syscall: i64, arguments: [u64; 6]) -> u32 {
    let whole = |index: u32| arguments[index as usize];
    let low = |index| whole(index) as u32;
    let holds = |test: &Test| match *test {
        Test::Is(index, value) => low(index) == value,
        Test::IsNot(index, value) => low(index) != value,
        Test::HasAny(index, bits) => low(index) & bits != 0,
        Test::Masked(index, mask, value) => low(index) & mask == value,
        Test::IsWide(index) => whole(index) >> 32 != 0,
        Test::IsPassword(index) => whole(index) == PASSWORD,
    };
    let row = rows(tier).find(|row| row.syscalls.contains(&syscall) && row.when.iter().all(holds));
    verdict(row.map_or(Action::Allow, |row| row.then)).operand
}

/// Every combination of values on either side of the tests that concern a call.
fn samples(tier: Tier, syscall: i64) -> Vec<[u64; 6]> {
    let mut values: [Vec<u64>; 6] = std::array::from_fn(|_| vec![0]);
    for test in rows(tier).filter(|row| row.syscalls.contains(&syscall)).flat_map(|row| row.when) {
        let (index, value) = match *test {
            Test::Is(index, value)
            | Test::IsNot(index, value)
            | Test::HasAny(index, value)
            | Test::Masked(index, _, value) => (index, value.into()),
            Test::IsWide(index) => (index, 1 << 32),
            Test::IsPassword(index) => (index, PASSWORD),
        };
        values[index as usize].extend([value, !value, value ^ 1, value ^ 1 << 8, value ^ 1 << 32]);
    }
    let mut samples = vec![[0; 6]];
    for (index, values) in values.iter().enumerate() {
        let with = |mut sample: [u64; 6], value| {
            sample[index] = value;
            sample
        };
        samples = samples
            .iter()
            .flat_map(|&sample| values.iter().map(move |&value| with(sample, value)))
            .collect();
    }
    samples
}

#[test]
fn the_program_decides_every_call_as_the_table_does() {
    for tier in TIERS {
        let (program, _) = build(tier, PASSWORD);
        for syscall in 0..=policy::NEWEST {
            for arguments in samples(tier, syscall) {
                assert_eq!(
                    evaluate(&program, AUDIT_ARCH, syscall, arguments),
                    expected(tier, syscall, arguments),
                    "{tier:?}: call {syscall} with {arguments:x?}"
                );
            }
        }
    }
}

#[test]
fn other_architectures_and_newer_calls_do_not_get_through() {
    const X32_READ: i64 = 0x4000_0000;
    for tier in TIERS {
        let (program, _) = build(tier, PASSWORD);
        let decide = |arch, syscall| evaluate(&program, arch, syscall, [0; 6]);
        assert_eq!(decide(AUDIT_ARCH, libc::SYS_read), SECCOMP_RET_ALLOW);
        assert_eq!(decide(AUDIT_ARCH ^ 1, libc::SYS_read), SECCOMP_RET_KILL_PROCESS);
        for syscall in [policy::NEWEST + 1, X32_READ, -1] {
            assert_eq!(decide(AUDIT_ARCH, syscall), SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
        }
    }
}

#[test]
fn the_broker_knows_each_call_that_it_is_sent() {
    assert!(build(Tier::Namespaces, PASSWORD).1.is_empty());
    let (program, brokered) = build(Tier::Landlock, PASSWORD);
    for syscall in 0..=policy::NEWEST {
        let is_sent = samples(Tier::Landlock, syscall).into_iter().any(|arguments| {
            evaluate(&program, AUDIT_ARCH, syscall, arguments) == SECCOMP_RET_USER_NOTIF
        });
        let known = brokered.iter().filter(|(number, _)| i64::from(*number) == syscall);
        assert_eq!(known.count(), usize::from(is_sent), "call {syscall}");
    }
}

#[test]
fn programs_fit_the_kernels_bounds() {
    for tier in TIERS {
        assert!(build(tier, PASSWORD).0.len() / 8 <= libc::BPF_MAXINSNS as usize);
        // A jump's distance is one byte.
        assert!(rows(tier).all(|row| compile(row, PASSWORD).len() < usize::from(MISS)));
    }
}
