//! Makes the typed WIT call that a method and its JSON parameters stand for.

#[path = "../../../guest-sdk/rust/src/encoding/base64.rs"]
mod base64;

use runyard_guest::{Error, files, interpreter, log, model, packages, process, snapshots};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

#[derive(Serialize, Deserialize)]
struct Bytes(#[serde(with = "base64")] Vec<u8>);

struct Params(Value);

impl Params {
    fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T, Error> {
        T::deserialize(&self.0[name])
            .map_err(|error| Error::InvalidInput(format!("{name}: {error}")))
    }

    fn or_default<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T, Error> {
        self.get::<Option<T>>(name).map(Option::unwrap_or_default)
    }

    fn list<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>, Error> {
        self.get(name)
    }

    fn text(&self, name: &str) -> Result<String, Error> {
        self.get(name)
    }

    fn maybe_text(&self, name: &str) -> Result<Option<String>, Error> {
        self.get(name)
    }

    fn bytes(&self, name: &str) -> Result<Vec<u8>, Error> {
        self.get(name).map(|Bytes(bytes)| bytes)
    }
}

fn reply(result: Result<impl Serialize, Error>) -> Result<Value, Error> {
    result.map(|output| json!(output))
}

pub fn call(method: &str, params: Value) -> Result<Value, Error> {
    let p = Params(params);
    let (path, pattern, id) = (|| p.text("path"), || p.text("pattern"), || p.text("id"));
    let handle = || p.get("handle");
    macro_rules! options {
        () => {
            p.or_default("options")?
        };
    }
    match method {
        "files.workdir" => reply(files::workdir()),
        "files.stat" => reply(files::stat(&path()?)),
        "files.read_text" => reply(files::read_text(&path()?)),
        "files.read_bytes" => reply(files::read_bytes(&path()?).map(Bytes)),
        "files.read_range" => {
            reply(files::read_range(&path()?, p.get("offset")?, p.get("length")?).map(Bytes))
        }
        "files.read_page" => reply(files::read_page(&path()?, options!())),
        "files.write_text" => reply(files::write_text(&path()?, &p.text("content")?)),
        "files.write_bytes" => reply(files::write_bytes(&path()?, &p.bytes("content")?)),
        "files.create" => reply(files::create(&path()?, &p.text("content")?)),
        "files.make_directory" => reply(files::make_directory(&path()?)),
        "files.replace" => reply(files::replace(&path()?, &p.list("edits")?)),
        "files.move" => {
            let (source, destination) = (p.text("source")?, p.text("destination")?);
            reply(files::move_(&source, &destination, p.or_default("overwrite")?))
        }
        "files.delete" => reply(files::delete(&path()?, p.or_default("recursive")?)),
        "files.list" => reply(files::list(&path()?)),
        "files.find" => reply(files::find(&pattern()?, options!())),
        "files.glob" => reply(files::glob(&pattern()?, options!())),
        "files.grep" => reply(files::grep(&pattern()?, options!())),
        "files.upload" => reply(files::upload(&p.list("files")?)),
        "files.download" => reply(files::download(&p.list("paths")?)),
        "packages.add" => reply(packages::add(p.list::<String>("requirements")?, options!())),
        "packages.remove" => reply(packages::remove(p.list::<String>("names")?)),
        "packages.list" => reply(packages::list()),
        "process.run" => reply(process::run(p.get("program")?, options!())),
        "process.spawn" => reply(process::spawn(p.get("program")?, options!())),
        "process.read_text" => reply(process::read_text(handle()?, p.get("wait_ms")?)),
        "process.read_bytes" => reply(process::read_bytes(handle()?, p.get("wait_ms")?)),
        "process.write" => reply(process::write(handle()?, &p.bytes("data")?)),
        "process.close_input" => reply(process::close_input(handle()?)),
        "process.wait" => reply(process::wait(handle()?, p.get("wait_ms")?)),
        "process.kill" => reply(process::kill(handle()?)),
        "interpreter.run" => reply(interpreter::run(&p.text("code")?, options!())),
        "interpreter.restart" => reply(interpreter::restart()),
        "snapshots.take" => reply(snapshots::take(p.maybe_text("label")?.as_deref())),
        "snapshots.list" => reply(snapshots::list()),
        "snapshots.diff" => reply(snapshots::diff(&id()?, p.maybe_text("later")?.as_deref())),
        "snapshots.restore" => reply(snapshots::restore(&id()?)),
        "snapshots.delete" => reply(snapshots::delete(&id()?)),
        "model.chat" => reply(model::chat(&p.list("messages")?, options!())),
        "log.info" => reply(log::info(&p.text("message")?)),
        _ => Err(Error::InvalidInput(format!("there is no method `{method}`"))),
    }
}
