//! The files that name snapshots.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::tree::Hash;
use crate::{
    Code, Error, Result,
    call::Snapshot,
    error::About,
    state::{make_private, random_id},
};

/// The newest format of the store. Format 2 added the hash of a sparse file.
pub(crate) const VERSION: u32 = 2;

const MAX_LABEL: usize = 1000;
const ID_LENGTH: usize = 10;

/// Each installed package's version, by its name.
pub(crate) type Packages = BTreeMap<String, String>;

/// A state of the sandbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Content {
    #[serde(with = "hex")]
    pub workspace: Hash,
    #[serde(with = "hex")]
    pub venv: Hash,
    pub packages: Packages,
    /// Whose the workspace's `.git` is, if it was saved though the sandbox was not to change it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<GitOwner>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum GitOwner {
    /// This workspace's, so a restore may bring it back.
    Own,
    /// Another sandbox's, such as a fork's, whose hooks must not arrive here.
    Other,
}

impl Content {
    pub fn roots(&self) -> [Hash; 2] {
        [self.workspace, self.venv]
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub version: u32,
    pub id: String,
    pub label: Option<String>,
    /// Finer than callers see it, to keep the order of snapshots that come close together.
    created_us: i64,
    pub content: Content,
}

/// The snapshots of one state folder. Reading them takes no lock.
#[derive(Clone)]
pub(crate) struct Records {
    home: PathBuf,
}

impl Records {
    pub fn of(state_folder: &Path) -> Self {
        Self { home: state_folder.join("snapshots") }
    }

    /// The folder of all that snapshots store.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Saves a new snapshot, whose objects are in the store.
    pub fn create(&self, version: u32, label: Option<String>, content: Content) -> Result<Record> {
        let id = random_id()?[..ID_LENGTH].into();
        let record = Record { version, id, label, created_us: micros(SystemTime::now()), content };
        make_private(&self.folder())?;
        let path = self.path(&record.id)?;
        let bytes = serde_json::to_vec(&record).about(path.display())?;
        write_whole(&path, &bytes, false).about(path.display()).map(|()| record)
    }

    pub fn read(&self, id: &str) -> Result<Record> {
        parse_record(id, &self.bytes(id)?)
    }

    pub fn has(&self, id: &str) -> bool {
        self.path(id).is_ok_and(|path| path.exists())
    }

    /// Every snapshot, oldest first. One whose record cannot be understood has the reason as its label.
    pub fn list(&self) -> Result<Vec<Snapshot>> {
        let mut all = Vec::new();
        for id in self.ids()? {
            let bytes = match self.bytes(&id) {
                Err(error) if error.code() == Code::NotFound => continue,
                bytes => bytes?,
            };
            all.push(match parse_record(&id, &bytes) {
                Ok(record) => (record.created_us, record.describe()),
                Err(error) => {
                    let written = self.path(&id)?.metadata().and_then(|file| file.modified());
                    let (time, label) = (written.map_or(0, micros), Some(error.to_string()));
                    (time, Snapshot { id, label, created_ms: time / 1000 })
                }
            });
        }
        all.sort_by_key(|(time, _)| *time);
        Ok(all.into_iter().map(|(_, snapshot)| snapshot).collect())
    }

    /// The top listings of a snapshot. Of a damaged record, every hash that can still be made out.
    pub fn roots(&self, id: &str) -> Result<Vec<Hash>> {
        let bytes = self.bytes(id)?;
        match parse_record(id, &bytes) {
            Ok(record) => Ok(record.content.roots().into()),
            Err(newer) if newer.code() == Code::Unavailable => Err(newer),
            Err(_) => {
                let strings = bytes.split(|&byte| byte == b'"');
                Ok(strings.filter_map(|text| Hash::from_hex(text).ok()).collect())
            }
        }
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        match fs::remove_file(self.path(id)?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(unknown(id)),
            removed => removed.about(id),
        }
    }

    /// The ids, in no order.
    pub fn ids(&self) -> Result<Vec<String>> {
        let entries = match fs::read_dir(self.folder()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
        };
        let id = |entry: &fs::DirEntry| {
            Some(entry.file_name().to_str()?.strip_suffix(".json").filter(|id| is_id(id))?.into())
        };
        Ok(entries.about("the snapshots")?.iter().filter_map(id).collect())
    }

    fn bytes(&self, id: &str) -> Result<Vec<u8>> {
        let path = self.path(id)?;
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(unknown(id)),
            bytes => bytes.about(path.display()),
        }
    }

    fn folder(&self) -> PathBuf {
        self.home.join("records")
    }

    fn path(&self, id: &str) -> Result<PathBuf> {
        if is_id(id) { Ok(self.folder().join(format!("{id}.json"))) } else { Err(unknown(id)) }
    }
}

impl Record {
    pub fn describe(&self) -> Snapshot {
        Snapshot {
            id: self.id.clone(),
            label: self.label.clone(),
            created_ms: self.created_us / 1000,
        }
    }
}

pub(crate) fn check_label(label: Option<&str>) -> Result<()> {
    if label.is_some_and(|label| label.len() > MAX_LABEL) {
        let message = format!("a label may have {MAX_LABEL} bytes at most");
        return Err(Error::new(Code::TooLarge, message));
    }
    Ok(())
}

/// Replaces a file so that no reader sees half of it. With `is_durable`, the new one is on disk on
/// return. The caller has the store.
pub(crate) fn write_whole(path: &Path, bytes: &[u8], is_durable: bool) -> io::Result<()> {
    let draft = path.with_file_name("draft");
    let sync = |file: File| if is_durable { file.sync_all() } else { Ok(()) };
    let written = File::create(&draft).and_then(|mut file| {
        file.write_all(bytes)?;
        sync(file)?;
        fs::rename(&draft, path)
    });
    written.inspect_err(|_| _ = fs::remove_file(&draft))?;
    path.parent().filter(|_| is_durable).map_or(Ok(()), |folder| File::open(folder)?.sync_all())
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => {
            parse(&bytes.about(path.display())?, &path.display().to_string(), VERSION).map(Some)
        }
    }
}

/// Reads a JSON object whose `version` is at most `newest`. `subject` is its name in errors.
pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8], subject: &str, newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Head {
        version: u32,
    }

    let damaged = |error| Error::new(Code::Io, format!("{subject} is damaged ({error})"));
    let Head { version } = serde_json::from_slice(bytes).map_err(damaged)?;
    if version > newest {
        let message = format!("{subject} has format {version}, from a newer Runyard. Upgrade");
        return Err(Error::new(Code::Unavailable, message));
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

fn parse_record(id: &str, bytes: &[u8]) -> Result<Record> {
    parse(bytes, &format!("the record of snapshot {id}"), VERSION).map_err(|error| {
        match error.code() {
            Code::Io => Error::new(Code::Io, format!("{error}. It can only be deleted")),
            _ => error,
        }
    })
}

fn micros(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as i64
}

fn is_id(text: &str) -> bool {
    text.len() == ID_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn unknown(id: &str) -> Error {
    Error::new(Code::NotFound, format!("there is no snapshot {id:?}. List them for their ids"))
}

mod hex {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::Hash;

    pub fn serialize<S: Serializer>(hash: &Hash, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hash.to_hex())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Hash, D::Error> {
        Hash::from_hex(String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
