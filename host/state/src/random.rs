//! Names that nobody can guess.

use runyard_contract::{Context, Result};

/// Sixteen random hexadecimal digits.
pub fn random_id() -> Result<String> {
    let mut bytes = [0; 8];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())
        .context("random numbers")?;
    Ok(format!("{:016x}", u64::from_le_bytes(bytes)))
}
