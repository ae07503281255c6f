//! Has pandas, which cannot run in WebAssembly, describe a CSV file in the sandbox.

use runyard_guest::{
    packages::{self, InstallOptions},
    process::{self, Program, RunOptions},
};

wit_bindgen::generate!({ additional_derives: [serde::Deserialize] });
export!(Profiler);

const SCRIPT: &str = include_str!("profile_csv.py");

/// Room for the profile of some 100,000 columns.
const MAX_OUTPUT: u64 = 16 << 20;

struct Profiler;

impl Guest for Profiler {
    fn profile_csv(path: String) -> Result<Profile, String> {
        packages::add(["pandas"], InstallOptions::new().wheels_only(true))?;
        // With -I, a file in the workspace such as `numpy.py` cannot stand in for a library.
        let args = ["-I", "-c", SCRIPT, &path].map(String::from);
        let options = RunOptions::new().args(args).max_output(MAX_OUTPUT);
        let outcome = process::run(Program::Exec("python".into()), options)?;
        if outcome.exit_code != 0 {
            return Err(format!("{}{}", outcome.stderr, outcome.notices.join("\n")).trim().into());
        }
        serde_json::from_str(&outcome.stdout)
            .map_err(|error| format!("the profile of {path} cannot be read: {error}"))
    }
}
