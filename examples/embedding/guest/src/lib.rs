//! Gets a customer's orders from its host, and has Python in the sandbox work out their median.

use runyard_guest::{
    files,
    process::{self, Program, RunOptions},
};

wit_bindgen::generate!("shop" in "../orders.wit");
runyard_guest::agent!(run);

fn run(customer: &str) -> Result<String, String> {
    let amounts = example::shop::orders::amounts(customer);
    files::write_text("amounts.json", &format!("{amounts:?}"))?;
    let outcome =
        process::run(Program::Source(include_str!("median.py").into()), RunOptions::new())?;
    match outcome.exit_code {
        0 => Ok(format!("The median order of {customer} is {}", outcome.stdout.trim())),
        _ => Err(outcome.stderr),
    }
}
