//! A plugin that uses files as any Rust program does.

use std::{
    ffi::{CString, c_char},
    fs::{self, File, FileType},
    io::{self, Read, Seek, SeekFrom, Write},
    sync::Mutex,
    time::{Duration, UNIX_EPOCH},
};

mod raw;

wit_bindgen::generate!();
export!(Files);

const EINVAL: i32 = 28;

/// The files that stay open between calls. Operations on an open file take the last.
static OPEN: Mutex<Vec<File>> = Mutex::new(Vec::new());

struct Files;

impl Guest for Files {
    fn std(words: Vec<String>) -> Result<String, i32> {
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        look(&words).map_err(|error| error.raw_os_error().unwrap_or(EINVAL))
    }

    fn raw(words: Vec<String>) -> String {
        raw::ask(&words.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

fn look(words: &[&str]) -> io::Result<String> {
    match *words {
        ["read", path] => fs::read_to_string(path),
        ["readlink", path] => Ok(fs::read_link(path)?.display().to_string()),
        ["stat", path] => describe(fs::metadata(path)?),
        ["lstat", path] => describe(fs::symlink_metadata(path)?),
        ["list", path] => fs::read_dir(path)?
            .map(|entry| {
                let entry = entry?;
                Ok(format!("{} {}\n", kind(entry.file_type()?), entry.file_name().display()))
            })
            .collect(),
        ["read-open"] => with_open(|file| io::read_to_string(file)),
        _ => change(words).map(|()| String::new()),
    }
}

fn change(words: &[&str]) -> io::Result<()> {
    match *words {
        ["write", path, text] => fs::write(path, text),
        ["create", path, text] => File::create_new(path)?.write_all(text.as_bytes()),
        ["copy", from, to] => fs::copy(from, to).map(drop),
        ["mkdir", path] => fs::create_dir(path),
        ["mkdir-all", path] => fs::create_dir_all(path),
        ["unlink", path] => fs::remove_file(path),
        ["rmdir", path] => fs::remove_dir(path),
        ["rmdir-all", path] => fs::remove_dir_all(path),
        ["rename", from, to] => fs::rename(from, to),
        ["link", from, to] => fs::hard_link(from, to),
        ["symlink", target, path] => link_to(target, path),
        ["touch", path, seconds] => {
            File::open(path)?.set_modified(UNIX_EPOCH + Duration::from_secs(number(seconds)))
        }
        ["open", path, how] => {
            let mut options = File::options();
            options.read(how.contains('r')).write(how.contains('w')).append(how.contains('a'));
            let file = options.create(how.contains('c')).open(path)?;
            OPEN.lock().unwrap().push(file);
            Ok(())
        }
        ["close"] => OPEN.lock().unwrap().pop().map(drop).ok_or(io::ErrorKind::NotFound.into()),
        ["seek", to] => with_open(|file| file.seek(SeekFrom::Start(number(to))).map(drop)),
        ["write-open", text] => with_open(|file| file.write_all(text.as_bytes())),
        ["fill", size] => {
            with_open(|file| io::copy(&mut io::repeat(b'x').take(number(size)), file).map(drop))
        }
        ["set-size", size] => with_open(|file| file.set_len(number(size))),
        ["sync"] => with_open(|file| file.sync_all().and_then(|()| file.sync_data())),
        _ => panic!("unknown operation {words:?}"),
    }
}

fn with_open<T>(work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
    work(OPEN.lock().unwrap().last_mut().expect("a file is open"))
}

/// Rust's own `symlink` is unstable on WASI.
fn link_to(target: &str, path: &str) -> io::Result<()> {
    unsafe extern "C" {
        fn symlink(target: *const c_char, path: *const c_char) -> i32;
    }
    let (target, path) = (CString::new(target)?, CString::new(path)?);
    // SAFETY: both are C strings that outlive the call.
    match unsafe { symlink(target.as_ptr(), path.as_ptr()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn describe(found: fs::Metadata) -> io::Result<String> {
    let modified = found.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{} {} {}", kind(found.file_type()), found.len(), modified.as_nanos()))
}

fn kind(of: FileType) -> &'static str {
    let kinds = [(of.is_file(), "file"), (of.is_dir(), "directory"), (of.is_symlink(), "link")];
    kinds.into_iter().find(|kind| kind.0).map_or("other", |kind| kind.1)
}

fn number(text: &str) -> u64 {
    text.parse().expect("a number")
}
