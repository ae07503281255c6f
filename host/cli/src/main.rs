//! The `runyard` command.

fn main() -> std::process::ExitCode {
    runyard::main(std::env::args_os()).into()
}
