//! WASI's values, to and from the sandbox's.

use runyard_fs::descriptors::{NewTime, Status, Time};
use runyard_sandbox::call::Kind;
use rustix::io::Errno;
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Datetime, DescriptorStat, DescriptorType, ErrorCode, NewTimestamp,
};

pub(super) fn error_code(errno: i32) -> ErrorCode {
    let unknown_to_wasmtime = [
        (Errno::DQUOT, ErrorCode::Quota),
        (Errno::NXIO, ErrorCode::NoSuchDevice),
        (Errno::ROFS, ErrorCode::ReadOnly),
        (Errno::TXTBSY, ErrorCode::TextFileBusy),
        (Errno::XDEV, ErrorCode::CrossDevice),
    ];
    match unknown_to_wasmtime.iter().find(|(known, _)| known.raw_os_error() == errno) {
        Some((_, code)) => *code,
        // A trace can hold any number, and Linux has none outside this range.
        None if (1..4096).contains(&errno) => std::io::Error::from_raw_os_error(errno).into(),
        None => ErrorCode::Io,
    }
}

pub(super) fn descriptor_type(kind: Kind) -> DescriptorType {
    match kind {
        Kind::File => DescriptorType::RegularFile,
        Kind::Directory => DescriptorType::Directory,
        Kind::Link => DescriptorType::SymbolicLink,
        Kind::Other => DescriptorType::Unknown,
    }
}

pub(super) fn stat(status: Status) -> DescriptorStat {
    // WASI has no time before 1970.
    let time = |(seconds, nanoseconds): Time| {
        Some(Datetime { seconds: seconds.try_into().ok()?, nanoseconds })
    };
    DescriptorStat {
        type_: descriptor_type(status.kind),
        link_count: status.links,
        size: status.size,
        data_access_timestamp: time(status.accessed),
        data_modification_timestamp: time(status.modified),
        status_change_timestamp: time(status.changed),
    }
}

pub(super) fn new_time(time: NewTimestamp) -> Result<NewTime, ErrorCode> {
    Ok(match time {
        NewTimestamp::NoChange => NewTime::Unchanged,
        NewTimestamp::Now => NewTime::Now,
        NewTimestamp::Timestamp(Datetime {
            seconds,
            nanoseconds: nanoseconds @ ..1_000_000_000,
        }) => NewTime::At((seconds.try_into()?, nanoseconds)),
        NewTimestamp::Timestamp(_) => return Err(ErrorCode::Invalid),
    })
}
