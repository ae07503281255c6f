//! Reports from the interpreter, which a cell can forge.

#[path = "../../../host/venv/src/interpreter/wire.rs"]
mod wire;

use wire::{Terms, parse};

const TERMS: Terms = Terms { cell: 7, max_text: 32 };

/// Reads the input as it is, and as the parts of a well-framed report.
pub fn check(input: &[u8]) {
    let length = (input.len() as u32 + 4).to_le_bytes();
    check_report(input);
    check_report(&[b"R", &length[..], &TERMS.cell.to_le_bytes(), input].concat());
}

fn check_report(bytes: &[u8]) {
    let Ok(Some(report)) = parse(bytes, TERMS) else { return };
    let mut texts = report.value.iter().chain(&report.error);
    assert!(texts.all(|text| text.len() <= TERMS.max_text as usize));
    assert!(report.images.iter().all(|image| image.starts_with(b"\x89PNG")));
    for cut in 0..bytes.len() {
        assert_eq!(parse(&bytes[..cut], TERMS), Ok(None), "it may arrive in any pieces");
    }
    assert!(parse(&[bytes, b"R"].concat(), TERMS).is_err(), "nothing may follow it");
    assert!(parse(bytes, Terms { cell: 8, ..TERMS }).is_err(), "it answers one cell alone");
}
