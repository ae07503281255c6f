//! Requests that no libc makes.

use wasip2::filesystem::{
    preopens::get_directories,
    types::{
        Datetime, Descriptor, DescriptorFlags, ErrorCode, NewTimestamp, OpenFlags, PathFlags,
        filesystem_error_code,
    },
};
use wasip2::io::streams::StreamError;

use crate::number;

pub fn ask(words: &[&str]) -> String {
    let preopens = get_directories();
    if words == ["preopens"] {
        return preopens.into_iter().map(|(_, name)| name + "\n").collect();
    }
    answer(&preopens[0].0, words).unwrap_or_else(|code| code.name().into())
}

fn answer(workdir: &Descriptor, words: &[&str]) -> Result<String, ErrorCode> {
    let (follow, plain) = (PathFlags::SYMLINK_FOLLOW, OpenFlags::empty());
    let open = |path, flags| workdir.open_at(follow, path, plain, flags);
    let (read, write) = (DescriptorFlags::READ, DescriptorFlags::WRITE);
    Ok(match *words {
        ["read", path, offset, length] => {
            let (data, is_at_end) = open(path, read)?.read(number(length), number(offset))?;
            format!("{} {is_at_end}", data.len())
        }
        ["write", path, offset, length] => {
            open(path, write)?.write(&vec![0; number(length) as usize], number(offset))?.to_string()
        }
        ["append", path, mebibytes] => {
            let stream = open(path, write)?.append_via_stream()?;
            match (0..number(mebibytes)).try_for_each(|_| stream.write_zeroes(1 << 20)) {
                Err(StreamError::LastOperationFailed(error)) => {
                    return Err(filesystem_error_code(&error).expect("it is a file's error"));
                }
                written => written.map(|()| "done".into()).expect("it is open"),
            }
        }
        ["write-to-reader", path] => open(path, read)?.write(b"x", 0)?.to_string(),
        ["truncate-as-reader", path] => {
            workdir.open_at(follow, path, OpenFlags::TRUNCATE, read).map(|_| "done".into())?
        }
        ["open-link", path] => {
            workdir.open_at(PathFlags::empty(), path, plain, read).map(|_| "done".into())?
        }
        ["link-target", path, new] => {
            workdir.link_at(follow, path, workdir, new).map(|()| "done".into())?
        }
        ["touch", path, seconds, nanoseconds] => {
            let (seconds, nanoseconds) = (number(seconds), number(nanoseconds) as u32);
            let time = NewTimestamp::Timestamp(Datetime { seconds, nanoseconds });
            workdir
                .set_times_at(follow, path, NewTimestamp::NoChange, time)
                .map(|()| "done".into())?
        }
        ["sync", path] => open(path, read)?.sync().map(|()| "done".into())?,
        ["same", one, other] => open(one, read)?.is_same_object(&open(other, read)?).to_string(),
        ["outlive", path] => {
            let stream = open(path, read)?.read_via_stream(0)?;
            String::from_utf8(stream.read(100).expect("it is open")).expect("it is text")
        }
        ["hoard", count] => {
            let listings = (0..number(count)).map(|_| workdir.read_directory());
            listings.collect::<Result<Vec<_>, _>>()?.len().to_string()
        }
        _ => panic!("unknown operation {words:?}"),
    })
}
