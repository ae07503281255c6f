//! Serving a composed agent that another runtime runs, over that program's standard streams.
//!
//! Its requests share standard output with its own prints. So it is first sent a random mark, and
//! the provider starts each request with that.

use std::{
    ffi::{OsStr, OsString},
    io,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::Stdio,
};

use anyhow::{Context, ensure};
use runyard_sandbox::Server;
use runyard_state::Trust;
use rustix::{
    fs::{Access, access},
    rand::{GetRandomFlags, getrandom},
};
use serde_json::json;
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    process::Command,
};

use crate::terminal;

/// The mark starts with ASCII's record separator, which is all that must be looked for in prints.
const SEPARATOR: u8 = 0x1e;
const BUFFER: usize = 64 << 10;

/// Runs the command, answers its requests, passes its prints on, and returns its exit code.
pub async fn serve(
    server: &Server,
    trust: &Trust,
    program: &OsStr,
    args: &[OsString],
) -> anyhow::Result<u8> {
    #[expect(clippy::disallowed_methods, reason = "`find` vets it, or the user gave its path")]
    let mut child = Command::new(find(program, trust)?)
        .args(args)
        // The runtime may be told to pass its environment on to the guest.
        .env_remove("OPENAI_API_KEY")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    let (mut replies, output) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
    let mark = new_mark()?;
    let (requests, sorted) = tokio::io::duplex(BUFFER);
    let answering = async {
        let greeting = json!({"jsonrpc": "2.0", "method": "$/mark", "params": {"mark": mark}});
        // Writing fails only once the child is gone, and then its exit code tells the rest.
        let _ = replies.write_all(format!("{greeting}\n").as_bytes()).await;
        let _ = server.serve(BufReader::new(requests), replies).await;
        std::future::pending().await
    };
    tokio::select! {
        sorted = sort(BufReader::with_capacity(BUFFER, output), mark.as_bytes(), sorted) => sorted?,
        never = answering => never,
    }
    let status = child.wait().await?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

/// The program that a name means. `PATH` may begin with a workspace's `.venv/bin`, where a run could
/// have put one of that name. A path is the user's own choice.
fn find(program: &OsStr, trust: &Trust) -> anyhow::Result<PathBuf> {
    if program.as_encoded_bytes().contains(&b'/') {
        return Ok(program.into());
    }
    let is_program = |path: &PathBuf| path.is_file() && access(path, Access::EXEC_OK).is_ok();
    let mut found = Trust::path_folders().map(|folder| folder.join(program)).filter(is_program);
    let name = program.display();
    let first = found.next().with_context(|| format!("cannot start {name}: it is not on PATH"))?;
    ensure!(
        trust.trusted(&first).is_ok(),
        "{name} is {}, which a sandbox can write. Give its path to run it all the same",
        first.display()
    );
    Ok(first)
}

fn new_mark() -> io::Result<String> {
    let mut random = [0; 16];
    getrandom(&mut random, GetRandomFlags::empty())?;
    Ok(format!("{}{:032x}", char::from(SEPARATOR), u128::from_ne_bytes(random)))
}

/// Sends what follows each `mark`, up to the end of its line, to `requests`, and prints the rest.
async fn sort(
    mut output: impl AsyncBufRead + Unpin,
    mark: &[u8],
    mut requests: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    // How much of the mark has just been read. All of it means that a request is being read.
    let mut matched = 0;
    loop {
        let buffer = output.fill_buf().await?;
        let find = |byte| buffer.iter().position(|&other| other == byte);
        let used = match buffer.first() {
            None => return terminal::print(&mark[..matched % mark.len()]),
            Some(_) if matched == mark.len() => {
                let end = find(b'\n').inspect(|_| matched = 0).map_or(buffer.len(), |end| end + 1);
                requests.write_all(&buffer[..end]).await?;
                end
            }
            Some(&byte) if byte == mark[matched] => {
                matched += 1;
                1
            }
            Some(_) => {
                let end = find(SEPARATOR).unwrap_or(buffer.len());
                terminal::print([&mark[..matched], &buffer[..end]].concat())?;
                matched = 0;
                end
            }
        };
        output.consume(used);
    }
}
