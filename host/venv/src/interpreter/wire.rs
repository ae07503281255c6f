//! What the host and the kernel say to each other.
//!
//! A frame is a tag byte, a little-endian `u32` length and that many bytes. A cell can write to the
//! channel as well as the kernel can, so a report is input from the sandbox like any other. This
//! file needs only `std`, so that a fuzzer can include it.

/// How many images a report may hold, as in `kernel.py`.
const MAX_IMAGES: usize = 20;
/// How large they may be together, as in `kernel.py`.
const MAX_IMAGE_BYTES: usize = 16 << 20;
/// Room for the frames' headers.
const OVERHEAD: usize = 1024;
/// The signature, and the header of the chunk that must come first.
const PNG_START: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR";

/// Tells the kernel that the SIGINT which follows is meant for the cell that was sent last.
pub const STOP: &[u8] = b"S\0\0\0\0";

/// What the host asks of one report.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    /// The cell's number. The kernel reports on cell 0 to say that it is ready.
    pub cell: u32,
    /// How long the value and the traceback may each be, in bytes.
    pub max_text: u32,
}

/// What the kernel says of a cell.
#[derive(Debug, Default, PartialEq)]
pub struct Report {
    pub value: Option<String>,
    pub error: Option<String>,
    pub images: Vec<Vec<u8>>,
    pub truncated: bool,
}

/// The bytes are not a report on the agreed terms.
#[derive(Debug, PartialEq)]
pub struct Malformed;

/// The frame that has a cell run, unless the code is too long for one.
pub fn request(terms: Terms, code: &str) -> Option<Vec<u8>> {
    let length = u32::try_from(code.len() + 8).ok()?;
    let numbers = [length, terms.cell, terms.max_text].map(u32::to_le_bytes);
    Some([b"C", numbers.as_flattened(), code.as_bytes()].concat())
}

/// Reads all that the kernel has sent since the request. `None` means that more must come.
pub fn parse(bytes: &[u8], terms: Terms) -> Result<Option<Report>, Malformed> {
    let Some((tag, length, body)) = header(bytes) else { return Ok(None) };
    let max_text = terms.max_text as usize;
    let max_length = max_text.saturating_mul(2).saturating_add(MAX_IMAGE_BYTES + OVERHEAD);
    if tag != b'R' || length > max_length || body.len() > length {
        return Err(Malformed);
    }
    if body.len() < length {
        return Ok(None);
    }

    let mut parts = body.strip_prefix(&terms.cell.to_le_bytes()).ok_or(Malformed)?;
    let mut report = Report::default();
    let mut image_room = MAX_IMAGE_BYTES;
    let text = |part: &[u8]| match str::from_utf8(part) {
        Ok(text) if text.len() <= max_text => Ok(Some(text.to_owned())),
        _ => Err(Malformed),
    };
    while !parts.is_empty() {
        let (tag, length, rest) = header(parts).ok_or(Malformed)?;
        let (part, rest) = rest.split_at_checked(length).ok_or(Malformed)?;
        match tag {
            b'v' if report.value.is_none() => report.value = text(part)?,
            b'e' if report.error.is_none() => report.error = text(part)?,
            b'p' if report.images.len() < MAX_IMAGES && part.starts_with(PNG_START) => {
                image_room = image_room.checked_sub(length).ok_or(Malformed)?;
                report.images.push(part.to_vec());
            }
            b't' if !report.truncated && part.is_empty() => report.truncated = true,
            _ => return Err(Malformed),
        }
        parts = rest;
    }
    Ok(Some(report))
}

fn header(bytes: &[u8]) -> Option<(u8, usize, &[u8])> {
    let (&[tag, length @ ..], rest) = bytes.split_first_chunk::<5>()?;
    Some((tag, u32::from_le_bytes(length) as usize, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TERMS: Terms = Terms { cell: 7, max_text: 8 };

    fn frame(tag: u8, payload: &[u8]) -> Vec<u8> {
        [&[tag], &(payload.len() as u32).to_le_bytes()[..], payload].concat()
    }

    fn report(parts: &[Vec<u8>]) -> Vec<u8> {
        frame(b'R', &[TERMS.cell.to_le_bytes().into(), parts.concat()].concat())
    }

    fn full_report() -> Vec<u8> {
        report(&[frame(b'v', b"1"), frame(b'e', b"no"), frame(b'p', PNG_START), frame(b't', b"")])
    }

    #[test]
    fn reads_a_report_only_when_it_is_whole() {
        let bytes = full_report();
        assert!((0..bytes.len()).all(|length| parse(&bytes[..length], TERMS) == Ok(None)));
        let (value, error) = (Some("1".into()), Some("no".into()));
        let expected = Report { value, error, images: vec![PNG_START.into()], truncated: true };
        assert_eq!(parse(&bytes, TERMS), Ok(Some(expected)));
    }

    #[test]
    fn refuses_what_breaks_the_terms() {
        let half = frame(b'p', &[PNG_START, &vec![0; MAX_IMAGE_BYTES / 2]].concat());
        for (fault, bytes) in [
            ("a huge length", b"R\xff\xff\xff\xff".to_vec()),
            ("another cell", frame(b'R', &[0; 4])),
            ("two reports", report(&[]).repeat(2)),
            ("a long value", report(&[frame(b'v', b"123456789")])),
            ("two values", report(&[frame(b'v', b"1"), frame(b'v', b"2")])),
            ("stray bytes", report(&[frame(b'e', b"\xff")])),
            ("an unknown part", report(&[frame(b'?', b"")])),
            ("a part cut short", report(&[b"v\x09\0\0\0a".to_vec()])),
            ("no PNG", report(&[frame(b'p', b"<svg/>")])),
            ("many images", report(&vec![frame(b'p', PNG_START); MAX_IMAGES + 1])),
            ("large images", report(&[half.clone(), half])),
        ] {
            assert!(parse(&bytes, TERMS) == Err(Malformed), "{fault}");
        }
    }

    #[test]
    fn whatever_it_accepts_is_within_the_terms() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut bytes = full_report();
            let index = random.usize(..bytes.len());
            bytes[index] = random.u8(..);
            if let Ok(Some(report)) = parse(&bytes, TERMS) {
                assert!(report.value.iter().chain(&report.error).all(|text| text.len() <= 8));
                assert!(report.images.iter().all(|image| image.starts_with(PNG_START)));
            }
        }
    }
}
