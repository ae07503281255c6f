//! What holds on this machine, found by trying.

use std::fs;

use runyard_contract::{
    Isolation,
    call::{Program, RunOptions},
};
use serde::Serialize;

use crate::{Options, Sandbox};

/// How one tier fares here.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The tier.
    pub isolation: Isolation,
    /// Whether Python ran in it.
    pub works: bool,
    /// What it gives and what it lacks, or why it failed and what would mend that.
    pub findings: Vec<String>,
}

/// Kernel settings that refuse user namespaces, with the value that does and the way out.
const REFUSALS: &[(&str, &str, &str)] = &[
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor restricts user namespaces. A profile with `userns,` for this program lifts that",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "user namespaces are for root only. `sysctl kernel.unprivileged_userns_clone=1` lifts that",
    ),
    (
        "user/max_user_namespaces",
        "0",
        "user namespaces are off. `sysctl user.max_user_namespaces=15000` turns them on",
    ),
];

const LANDLOCK_WEAKNESSES: &[&str] = &[
    "runs see real paths; other absolute paths are scratch space for the file tools alone",
    "the names of outside files and the command lines of outside processes can be seen, and file times changed",
    "ports and /dev/shm are the host's",
    ".git is protected from the file tools only",
];

/// Tries each confining tier, strongest first, with a temporary sandbox that is otherwise as `options` say.
pub async fn diagnose(options: &Options) -> Vec<Diagnosis> {
    let mut diagnoses = Vec::new();
    for isolation in [Isolation::Namespaces, Isolation::Landlock] {
        let mut options = options.clone().isolation(isolation);
        (options.workspace, options.read_only, options.packages, options.deny) =
            (None, None, None, None);
        let tried = try_tier(options).await;
        let works = tried.is_ok();
        let findings = tried
            .unwrap_or_else(|failure| [failure].into_iter().chain(advice(isolation)).collect());
        diagnoses.push(Diagnosis { isolation, works, findings });
    }
    diagnoses
}

async fn try_tier(options: Options) -> Result<Vec<String>, String> {
    let sandbox = Sandbox::open(options).await.map_err(|error| error.to_string())?;
    let outcome = sandbox.process().run(Program::Source("pass".into()), RunOptions::new()).await;
    sandbox.close().await;
    let outcome = outcome.map_err(|error| error.to_string())?;
    if outcome.exit_code != 0 {
        return Err(format!("Python exits with {}: {}", outcome.exit_code, outcome.stderr.trim()));
    }

    let (info, features) = (sandbox.info(), sandbox.core.executor.features());
    let mut findings = vec![
        format!("Python {} at {}", info.python_version, info.python),
        match features.landlock_abi {
            0 => "seccomp, but no Landlock: the kernel lacks it".into(),
            abi => format!("seccomp and Landlock ABI {abi}"),
        },
        if features.cgroup {
            "a cgroup holds the memory limit".into()
        } else {
            "the supervisor watches the memory limit, since no cgroup v2 is delegated".into()
        },
    ];
    findings.extend(info.notices);
    if info.isolation == Isolation::Landlock {
        findings.extend(LANDLOCK_WEAKNESSES.iter().map(|weakness| format!("weaker: {weakness}")));
    }
    Ok(findings)
}

#[expect(clippy::disallowed_methods, reason = "no run can write /proc")]
fn advice(isolation: Isolation) -> Vec<String> {
    if isolation == Isolation::Landlock {
        return vec![
            "this tier needs Linux 6.2 or later, with `landlock` among its security modules".into(),
            "it also needs the kernel's `inet_diag` and `tcp_diag`, to tell who owns a port".into(),
        ];
    }
    let is_set = |name, value| {
        fs::read_to_string(format!("/proc/sys/{name}")).is_ok_and(|found| found.trim() == value)
    };
    let mut advice: Vec<String> =
        REFUSALS.iter().filter(|row| is_set(row.0, row.1)).map(|row| row.2.into()).collect();
    if fs::read_to_string("/proc/self/status").is_ok_and(|status| status.contains("\nSeccomp:\t2"))
    {
        advice.push("a seccomp filter is in force, as in a container, and Docker's default one refuses user namespaces".into());
    }
    advice
}
