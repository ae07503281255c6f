//! Development tasks: `cargo xtask TASK`.

mod checks;
mod generate;
mod guests;
mod measure;
mod tools;
mod wasm_target;

use tools::Tools;

const USAGE: &str = "usage: cargo xtask TASK

  test [PYTEST_ARG...]   all tests, or with arguments only those that pytest selects
  quick [PYTEST_ARG...]  the tests of host/sandbox that need no wasmtime and install nothing large
  lint                   formatting, clippy, ruff, mypy, tsc, and that generated files are fresh
  generate [--check]     write all that follows from wit/ and Options, or check that it is fresh
  guests [--check]       rebuild the committed components, or check that they are fresh
  bench [GROUP...]       measure beside the peers, and with no group write docs/performance.md
  soak                   the long form of the fault tests
  interop                run agents against llama.cpp's server and a small model";

fn main() -> anyhow::Result<()> {
    let tools = Tools::locate()?;
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test", ref selection @ ..] => checks::test(&tools, selection),
        ["quick", ref selection @ ..] => checks::quick(&tools, selection),
        ["lint"] => checks::lint(&tools),
        ["generate"] => generate::run(&tools, generate::Mode::Write),
        ["generate", "--check"] => generate::run(&tools, generate::Mode::Check),
        ["guests"] => guests::build(&tools),
        ["guests", "--check"] => guests::check(&tools.root),
        ["bench", ref groups @ ..] => measure::bench(&tools, groups),
        ["soak"] => measure::soak(&tools),
        ["interop"] => checks::interop(&tools),
        _ => anyhow::bail!(USAGE),
    }
}
