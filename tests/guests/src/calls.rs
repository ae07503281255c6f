// Generated from the WIT by `cargo xtask generate`. Do not edit.

//! Every function of the SDK, by its method's name.

use runyard_guest::*;

use crate::{Bytes, Params, reply};

pub fn call(method: &str, params: &Params) -> Result<serde_json::Value> {
    match method {
        "files.workdir" => reply(files::workdir()),
        "files.stat" => reply(files::stat(&params.get::<String>("path")?)),
        "files.read_text" => reply(files::read_text(&params.get::<String>("path")?)),
        "files.read_bytes" => reply(files::read_bytes(&params.get::<String>("path")?).map(Bytes)),
        "files.read_range" => reply(
            files::read_range(
                &params.get::<String>("path")?,
                params.get::<u64>("offset")?,
                params.get::<u64>("length")?,
            )
            .map(Bytes),
        ),
        "files.read_page" => {
            reply(files::read_page(&params.get::<String>("path")?, params.or_default("options")?))
        }
        "files.write_text" => reply(files::write_text(
            &params.get::<String>("path")?,
            &params.get::<String>("content")?,
        )),
        "files.write_bytes" => reply(files::write_bytes(
            &params.get::<String>("path")?,
            &params.get::<Bytes<Vec<u8>>>("content")?.0,
        )),
        "files.create" => {
            reply(files::create(&params.get::<String>("path")?, &params.get::<String>("content")?))
        }
        "files.make_directory" => reply(files::make_directory(&params.get::<String>("path")?)),
        "files.replace" => reply(files::replace(
            &params.get::<String>("path")?,
            &params.get::<Vec<files::Edit>>("edits")?,
        )),
        "files.move" => reply(files::move_(
            &params.get::<String>("source")?,
            &params.get::<String>("destination")?,
            params.or_default("overwrite")?,
        )),
        "files.delete" => {
            reply(files::delete(&params.get::<String>("path")?, params.or_default("recursive")?))
        }
        "files.list" => reply(files::list(&params.get::<String>("path")?)),
        "files.list_entries" => reply(files::list_entries(
            &params.get::<String>("path")?,
            params.or_default("options")?,
        )),
        "files.find" => {
            reply(files::find(&params.get::<String>("pattern")?, params.or_default("options")?))
        }
        "files.glob" => {
            reply(files::glob(&params.get::<String>("pattern")?, params.or_default("options")?))
        }
        "files.grep" => {
            reply(files::grep(&params.get::<String>("pattern")?, params.or_default("options")?))
        }
        "files.upload" => reply(files::upload(&params.get::<Vec<files::File>>("files")?)),
        "files.download" => reply(files::download(&params.get::<Vec<String>>("paths")?)),
        "packages.add" => reply(packages::add(
            params.get::<Vec<String>>("requirements")?,
            params.or_default("options")?,
        )),
        "packages.remove" => reply(packages::remove(params.get::<Vec<String>>("names")?)),
        "packages.list" => reply(packages::list()),
        "process.run" => reply(process::run(
            params.get::<process::Program>("program")?,
            params.or_default("options")?,
        )),
        "process.spawn" => reply(process::spawn(
            params.get::<process::Program>("program")?,
            params.or_default("options")?,
        )),
        "process.read_text" => {
            reply(process::read_text(params.get::<u32>("handle")?, params.get::<u64>("wait_ms")?))
        }
        "process.read_bytes" => {
            reply(process::read_bytes(params.get::<u32>("handle")?, params.get::<u64>("wait_ms")?))
        }
        "process.write" => reply(process::write(
            params.get::<u32>("handle")?,
            &params.get::<Bytes<Vec<u8>>>("data")?.0,
        )),
        "process.close_input" => reply(process::close_input(params.get::<u32>("handle")?)),
        "process.wait" => reply(process::wait(
            params.get::<u32>("handle")?,
            params.get::<Option<u64>>("wait_ms")?,
        )),
        "process.kill" => reply(process::kill(params.get::<u32>("handle")?)),
        "interpreter.run" => {
            reply(interpreter::run(&params.get::<String>("code")?, params.or_default("options")?))
        }
        "interpreter.restart" => reply(interpreter::restart()),
        "snapshots.take" => {
            reply(snapshots::take(params.get::<Option<String>>("label")?.as_deref()))
        }
        "snapshots.list" => reply(snapshots::list()),
        "snapshots.diff" => reply(snapshots::diff(
            &params.get::<String>("id")?,
            params.get::<Option<String>>("later")?.as_deref(),
        )),
        "snapshots.restore" => reply(snapshots::restore(&params.get::<String>("id")?)),
        "snapshots.delete" => reply(snapshots::delete(&params.get::<String>("id")?)),
        "model.chat" => reply(model::chat(
            &params.get::<Vec<model::Message>>("messages")?,
            params.or_default("options")?,
        )),
        "model.respond" => reply(model::respond(
            &params.get::<Vec<model::Turn>>("turns")?,
            params.or_default("options")?,
        )),
        "model.start" => reply(model::start(
            &params.get::<Vec<model::Turn>>("turns")?,
            params.or_default("options")?,
        )),
        "model.read" => {
            reply(model::read(params.get::<u32>("request")?, params.get::<u64>("wait_ms")?))
        }
        "model.wait" => reply(model::wait(params.get::<u32>("request")?)),
        "model.cancel" => reply(model::cancel(params.get::<u32>("request")?)),
        "log.info" => reply(log::info(&params.get::<String>("message")?)),
        "tools.list" => reply(tools::list()),
        "tools.call" => {
            reply(tools::call(&params.get::<String>("name")?, &params.get::<String>("arguments")?))
        }
        "user.check" => reply(user::check()),
        "user.ask" => reply(user::ask(&params.get::<String>("question")?)),
        _ => Err(Error::InvalidInput(format!("there is no method `{method}`"))),
    }
}
