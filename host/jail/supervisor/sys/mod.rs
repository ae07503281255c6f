//! The system calls that std lacks, behind safe functions.

mod call;
mod constants;
mod fs;
mod net;
mod process;
mod security;

pub use call::errno;
pub use constants::*;
pub use fs::*;
pub use net::*;
pub use process::*;
pub use security::*;
