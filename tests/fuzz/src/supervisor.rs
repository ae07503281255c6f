//! Messages between the host and the supervisor.

#[path = "../../../host/jail/supervisor/wire.rs"]
mod wire;

use std::fmt::Debug;

use wire::{Command, Dial, Exit, Setup, Started, Wire};

/// Reads the input as each kind of message.
pub fn check(input: &[u8]) {
    check_as::<Setup>(input);
    check_as::<Started>(input);
    check_as::<Command>(input);
    check_as::<Exit>(input);
    check_as::<Dial>(input);
}

fn check_as<T: Wire + Debug>(input: &[u8]) {
    let mut rest = input;
    let Some(message) = T::take(&mut rest) else { return };
    let framed = wire::frame(&message);
    assert_eq!(framed.len() - 4, input.len() - rest.len(), "it is as long as what was taken");

    let stream = [&framed[..], b"next"].concat();
    let mut stream = stream.as_slice();
    let again: T = wire::read(&mut stream).unwrap();
    assert_eq!(format!("{again:?}"), format!("{message:?}"));
    assert_eq!(stream, b"next", "the next message is left alone");
    for cut in [framed.len() / 2, framed.len() - 1] {
        assert!(wire::read::<T>(&framed[..cut]).is_err(), "a part does not pass for the whole");
    }
}
