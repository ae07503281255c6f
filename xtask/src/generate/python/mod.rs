//! The Python package's results, interfaces and keywords.

mod interfaces;
mod keywords;
mod released;
mod results;
mod spelling;
pub mod syntax;

pub use keywords::option_name;

use super::{File, contract::Contract, options::Setting};

pub fn files(contract: &Contract) -> Vec<File> {
    vec![
        File::new("host/python/runyard/_results.py", results::module(contract)),
        File::new("host/python/runyard/_interfaces.py", interfaces::module(contract)),
        File::new("host/python/runyard/_call_keywords.py", keywords::of_calls(contract)),
    ]
}

pub fn option_files(settings: &[Setting]) -> Vec<File> {
    vec![File::new("host/python/runyard/_open_keywords.py", keywords::of_opening(settings))]
}
