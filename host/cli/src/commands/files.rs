//! `runyard files`.

use std::{
    fmt::Write,
    fs::File,
    io::{self, Read, Seek},
    os::fd::AsFd,
    path::PathBuf,
};

use anyhow::Context as _;
use runyard_sandbox::{
    Code, Error, Sandbox,
    call::{
        Bytes, Edit, Entry, Files, Found, Hits, Kind, Occurrences, Page, PageOptions, SearchOptions,
    },
};

use super::Context;
use crate::terminal;

/// How much of a file is held at once while it is copied out.
const PIECE: u64 = 8 << 20;

/// The most that the sandbox writes in one call.
const MAX_WRITE: u64 = 128 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a text file as UTF-8, or a page of its lines
    Read {
        path: String,
        /// Skip this many lines
        #[arg(long, value_name = "LINES")]
        offset: Option<u64>,
        /// Print this many lines at most [default with --offset: 2000]
        #[arg(long, value_name = "LINES")]
        limit: Option<u64>,
        /// Print the file's own bytes
        #[arg(long, conflicts_with_all = ["offset", "limit"])]
        bytes: bool,
    },
    /// Create or overwrite a file
    Write {
        path: String,
        /// The content [default: standard input]
        #[arg(allow_hyphen_values = true)]
        text: Option<String>,
        /// Take the content from a file outside the sandbox
        #[arg(long, value_name = "FILE", conflicts_with = "text")]
        from: Option<PathBuf>,
    },
    /// Create a text file that must not exist yet
    Create {
        path: String,
        /// The content [default: none]
        #[arg(allow_hyphen_values = true)]
        text: Option<String>,
    },
    /// Replace the only occurrence of a text, and change no other byte
    Replace(Replace),
    /// List a folder
    #[command(alias = "ls")]
    List {
        #[arg(default_value = ".")]
        path: String,
    },
    /// Describe what a path leads to
    Stat { path: String },
    /// Make a folder and its parents
    Mkdir { path: String },
    /// Move a file, link or folder to a new path
    #[command(alias = "mv")]
    Move {
        source: String,
        destination: String,
        /// Replace what is at the new path
        #[arg(long)]
        overwrite: bool,
    },
    /// Delete a file or link
    #[command(alias = "rm")]
    Delete {
        path: String,
        /// Delete a folder too, with all in it
        #[arg(long, short)]
        recursive: bool,
    },
    /// Find the files whose path matches a regular expression
    Find(Search),
    /// Find the files that match a glob
    Glob(Search),
    /// Find the lines that hold a text; exits with 1 if none does
    Grep(Grep),
}

#[derive(clap::Args)]
struct Replace {
    path: String,
    #[arg(allow_hyphen_values = true)]
    old: String,
    #[arg(allow_hyphen_values = true)]
    new: String,
    /// Replace the first of several
    #[arg(long, conflicts_with = "all")]
    first: bool,
    /// Replace all
    #[arg(long)]
    all: bool,
    /// The first line to search
    #[arg(long, value_name = "LINE")]
    start_line: Option<u64>,
    /// The last line to search
    #[arg(long, value_name = "LINE")]
    end_line: Option<u64>,
}

#[derive(clap::Args)]
struct Search {
    pattern: String,
    /// Where to search [default: the workspace]
    path: Option<String>,
    /// Take upper and lower case as the same
    #[arg(long, short)]
    ignore_case: bool,
    /// Stop after this many results [default: 10000]
    #[arg(long, short, value_name = "COUNT")]
    max_results: Option<u64>,
}

#[derive(clap::Args)]
struct Grep {
    #[command(flatten)]
    search: Search,
    /// Take the pattern as a regular expression
    #[arg(long, short = 'E')]
    regex: bool,
    /// Search only the files that match this glob
    #[arg(long, short)]
    glob: Option<String>,
    /// Show this many lines before and after each match
    #[arg(long, short = 'C', value_name = "LINES", default_value_t = 0)]
    context: u32,
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let sandbox = context.open().await?;
        let files = sandbox.files();
        let done = |()| context.show(&(), |()| "");
        match self.action {
            Action::Read { path, bytes: true, .. } => copy_out(context, files, &path).await,
            Action::Read { path, offset: None, limit: None, .. } => {
                context.show(&files.read_text(path).await?, |text| text.content.clone())
            }
            Action::Read { path, offset, limit, .. } => {
                let mut options = PageOptions::new();
                (options.offset, options.limit) = (offset, limit);
                context.show(&files.read_page(path, options).await?, page_bytes)
            }
            Action::Write { path, text, from } => {
                done(files.write_bytes(path, content(&sandbox, text, from).await?).await?)
            }
            Action::Create { path, text } => {
                done(files.create(path, text.unwrap_or_default()).await?)
            }
            Action::Replace(replace) => {
                let count = files.replace(replace.path.clone(), [replace.edit()]).await?;
                context.show(&count, |count| format!("{count} replaced\n"))
            }
            Action::List { path } => context.show(&files.list(path).await?, |entries| {
                entries.iter().map(entry_line).collect::<String>()
            }),
            Action::Stat { path } => context.show(&files.stat(path).await?, entry_line),
            Action::Mkdir { path } => done(files.make_directory(path).await?),
            Action::Move { source, destination, overwrite } => {
                done(files.r#move(source, destination, overwrite).await?)
            }
            Action::Delete { path, recursive } => done(files.delete(path, recursive).await?),
            Action::Find(search) => {
                context.show(&files.find(&search.pattern, search.options()).await?, path_lines)
            }
            Action::Glob(search) => {
                context.show(&files.glob(&search.pattern, search.options()).await?, path_lines)
            }
            Action::Grep(Grep { search, regex, glob, context: lines }) => {
                let mut options = search.options().regex(regex).context(lines);
                options.glob = glob;
                let found = files.grep(search.pattern, options).await?;
                context.show(&found, |found| hit_lines(found, lines > 0))?;
                return Ok(u8::from(found.hits.is_empty()));
            }
        }?;
        Ok(0)
    }
}

impl Replace {
    fn edit(self) -> Edit {
        let occurrences = match (self.first, self.all) {
            (true, _) => Occurrences::First,
            (_, true) => Occurrences::All,
            _ => Occurrences::Only,
        };
        let Self { old, new, start_line, end_line, .. } = self;
        Edit { old_text: old, new_text: new, occurrences, start_line, end_line }
    }
}

impl Search {
    fn options(&self) -> SearchOptions {
        let mut options = SearchOptions::new().ignore_case(self.ignore_case);
        (options.path, options.max_results) = (self.path.clone(), self.max_results);
        options
    }
}

/// What to write: the text, else the file, else standard input.
async fn content(
    sandbox: &Sandbox,
    text: Option<String>,
    from: Option<PathBuf>,
) -> anyhow::Result<Bytes> {
    let trust = sandbox.trust().clone();
    let read = move || match (text, from) {
        (Some(text), _) => Ok(text.into_bytes()),
        (_, Some(file)) => read_whole(trust.open(&file), &file.display().to_string()),
        _ => read_whole(io::stdin().as_fd().try_clone_to_owned().map(File::from), "standard input"),
    };
    Ok(Bytes(tokio::task::spawn_blocking(read).await??))
}

/// The rest of a file or stream. No more of it is read than can be written.
fn read_whole(file: io::Result<File>, name: &str) -> anyhow::Result<Vec<u8>> {
    let read = |mut file: File| {
        // A pipe has neither a position nor a length.
        let position = file.stream_position().unwrap_or(0);
        let stat = file.metadata()?;
        if stat.is_file() && stat.len().saturating_sub(position) > MAX_WRITE {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        let length = file.take(MAX_WRITE + 1).read_to_end(&mut bytes)?;
        Ok((length as u64 <= MAX_WRITE).then_some(bytes))
    };
    file.and_then(read).with_context(|| name.to_owned())?.ok_or_else(|| {
        let message = format!(
            "{name} is past the limit of {} MiB for one write. Copy it into the workspace, \
             or pipe it to `runyard exec sh -c 'cat > FILE'`",
            MAX_WRITE >> 20
        );
        Error::new(Code::TooLarge, message).into()
    })
}

async fn copy_out(context: &Context, files: Files<'_>, path: &str) -> anyhow::Result<()> {
    if context.json() {
        return context.show(&files.read_bytes(path).await?, |bytes| bytes.to_vec());
    }
    for offset in (0..).step_by(PIECE as usize) {
        let piece = files.read_range(path, offset, PIECE).await?;
        terminal::print(&*piece)?;
        if (piece.len() as u64) < PIECE {
            break;
        }
    }
    Ok(())
}

fn page_bytes(page: &Page) -> Vec<u8> {
    page.binary.as_deref().unwrap_or(page.content.as_bytes()).into()
}

fn entry_line(entry: &Entry) -> String {
    let mark = match entry.kind {
        Kind::File => "",
        Kind::Directory => "/",
        Kind::Link => "@",
        Kind::Other => "|",
    };
    format!("{:>12}  {}  {}{mark}\n", entry.size, utc(entry.modified_ms), one_line(&entry.name))
}

fn path_lines(found: &Found) -> String {
    note_cut(found.cut.as_deref());
    found.paths.iter().map(|path| one_line(path) + "\n").collect()
}

/// Hits as `grep -n` prints them: each line once, and `--` where context skips some.
fn hit_lines(found: &Hits, has_context: bool) -> String {
    note_cut(found.cut.as_deref());
    let mut text = String::new();
    let mut last: Option<(&str, u64)> = None;
    for (index, hit) in found.hits.iter().enumerate() {
        let next = found.hits.get(index + 1).filter(|next| next.path == hit.path);
        let lines = hit.before.iter().chain([&hit.text]).chain(&hit.after);
        for (line, number) in lines.zip(hit.line - hit.before.len() as u64..) {
            let printed = last.filter(|last| last.0 == hit.path).map(|last| last.1);
            if printed >= Some(number) || next.is_some_and(|next| next.line <= number) {
                continue;
            }
            if has_context && last.is_some() && printed != Some(number - 1) {
                text.push_str("--\n");
            }
            let mark = if number == hit.line { ':' } else { '-' };
            let _ = writeln!(text, "{}{mark}{number}{mark}{line}", one_line(&hit.path));
            last = Some((&hit.path, number));
        }
    }
    text
}

fn note_cut(cut: Option<&str>) {
    let why = match cut {
        None => return,
        Some("results") => "there are more results. Raise --max-results",
        Some("unreadable") => "some files or folders could not be read",
        Some("depth") => "some folders are too deep to search",
        Some(_) => "the search ran out of time. Search a smaller folder",
    };
    terminal::note(&format!("runyard: {why}"));
}

/// A name that cannot pass for several: quoted, if it holds a control character.
pub fn one_line(name: &str) -> String {
    if name.contains(char::is_control) { format!("{name:?}") } else { name.into() }
}

/// A time in milliseconds since 1970, as `2024-02-29 13:05:59Z`.
pub fn utc(milliseconds: i64) -> String {
    let seconds = milliseconds.div_euclid(1000);
    // Years that start in March have their leap day last, and repeat every 400 years.
    let days = seconds.div_euclid(86_400) + 719_468;
    let (era, day) = (days.div_euclid(146_097), days.rem_euclid(146_097));
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let day = day - (153 * month + 2) / 5 + 1;
    let (year, month) = (era * 400 + year + i64::from(month >= 10), (month + 2) % 12 + 1);
    let second = seconds.rem_euclid(86_400);
    let (hour, minute, second) = (second / 3600, second / 60 % 60, second % 60);
    format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}Z")
}
