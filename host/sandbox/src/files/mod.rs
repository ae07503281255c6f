//! The `files` interface.
#![allow(unused_variables)]

use crate::{Code, Error, Result, Sandbox, call::*};

pub(crate) async fn workdir(sandbox: &Sandbox) -> Result<String> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn stat(sandbox: &Sandbox, path: String) -> Result<Entry> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn read_text(sandbox: &Sandbox, path: String) -> Result<Text> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn read_bytes(sandbox: &Sandbox, path: String) -> Result<Bytes> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn read_range(
    sandbox: &Sandbox,
    path: String,
    offset: u64,
    length: u64,
) -> Result<Bytes> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn read_page(
    sandbox: &Sandbox,
    path: String,
    options: PageOptions,
) -> Result<Page> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn write_text(sandbox: &Sandbox, path: String, content: String) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn write_bytes(sandbox: &Sandbox, path: String, content: Bytes) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn create(sandbox: &Sandbox, path: String, content: String) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn make_directory(sandbox: &Sandbox, path: String) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn replace(sandbox: &Sandbox, path: String, edits: Vec<Edit>) -> Result<u64> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn r#move(
    sandbox: &Sandbox,
    source: String,
    destination: String,
    overwrite: bool,
) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn delete(sandbox: &Sandbox, path: String, recursive: bool) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn list(sandbox: &Sandbox, path: String) -> Result<Vec<Entry>> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn find(
    sandbox: &Sandbox,
    pattern: String,
    options: SearchOptions,
) -> Result<Found> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn glob(
    sandbox: &Sandbox,
    pattern: String,
    options: SearchOptions,
) -> Result<Found> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn grep(
    sandbox: &Sandbox,
    pattern: String,
    options: SearchOptions,
) -> Result<Hits> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn upload(sandbox: &Sandbox, files: Vec<File>) -> Result<Vec<Transfer>> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn download(sandbox: &Sandbox, paths: Vec<String>) -> Result<Vec<Transfer>> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}
