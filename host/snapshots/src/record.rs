//! The files that name snapshots.

use std::{
    collections::BTreeMap,
    io,
    time::{SystemTime, UNIX_EPOCH},
};

use runyard_contract::{Code, Context, Error, Result, call::Snapshot};
use runyard_state::{OwnPath, random_id};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::tree::Hash;

/// The newest format of the store. Format 2 added the hash of a sparse file.
pub const VERSION: u32 = 2;

const MAX_LABEL: usize = 1000;
const ID_LENGTH: usize = 10;

/// Each installed package's version, by its name.
pub type Packages = BTreeMap<String, String>;

/// A state of the sandbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// The listing of the workspace.
    #[serde(with = "hex")]
    pub workspace: Hash,
    /// The listing of the venv.
    #[serde(with = "hex")]
    pub venv: Hash,
    /// The packages in the venv.
    pub packages: Packages,
    /// Whose the workspace's `.git` is, if it was saved though the sandbox was not to change it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub git: Option<GitOwner>,
}

/// Whose repository a saved `.git` is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GitOwner {
    /// This workspace's, so a restore may bring it back.
    Own,
    /// Another sandbox's, such as a fork's, whose hooks must not arrive here.
    Other,
}

impl Content {
    /// The listings from which all the rest is reached.
    pub fn roots(&self) -> [Hash; 2] {
        [self.workspace, self.venv]
    }
}

/// One snapshot.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    /// The format's version.
    pub version: u32,
    /// The id by which callers name it.
    pub id: String,
    /// The caller's description of it.
    pub label: Option<String>,
    /// Finer than callers see it, to keep the order of snapshots that come close together.
    created_us: i64,
    /// What it saved.
    pub content: Content,
}

/// The snapshots of one state folder. Reading them takes no lock.
#[derive(Clone)]
pub struct Records {
    home: OwnPath,
}

impl Records {
    /// The entry of a state folder that holds all that snapshots store.
    pub const FOLDER: &str = "snapshots";

    /// The records in a state folder.
    pub fn of(state_folder: &OwnPath) -> Self {
        Self { home: state_folder.join(Self::FOLDER) }
    }

    /// The folder of all that snapshots store.
    pub fn home(&self) -> &OwnPath {
        &self.home
    }

    /// Saves a new snapshot, whose objects are in the store.
    pub fn create(&self, version: u32, label: Option<String>, content: Content) -> Result<Record> {
        let id = random_id()?[..ID_LENGTH].into();
        let record = Record { version, id, label, created_us: micros(SystemTime::now()), content };
        self.folder().make_folder()?;
        let path = self.path(&record.id)?;
        let bytes = serde_json::to_vec(&record).context(path.display())?;
        write_whole(&path, &bytes, false).context(path.display()).map(|()| record)
    }

    /// The snapshot with this id.
    pub fn read(&self, id: &str) -> Result<Record> {
        parse_record(id, &self.bytes(id)?)
    }

    /// Whether a snapshot has this id.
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

    /// Deletes a snapshot's record, and leaves its objects.
    pub fn delete(&self, id: &str) -> Result<()> {
        match self.path(id)?.remove_file() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(unknown(id)),
            removed => removed.context(id),
        }
    }

    /// The ids, in no order.
    pub fn ids(&self) -> Result<Vec<String>> {
        let id = |entry: &OwnPath| {
            Some(entry.file_name()?.to_str()?.strip_suffix(".json").filter(|id| is_id(id))?.into())
        };
        Ok(self.folder().entries()?.iter().filter_map(id).collect())
    }

    fn bytes(&self, id: &str) -> Result<Vec<u8>> {
        let path = self.path(id)?;
        match path.read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(unknown(id)),
            bytes => bytes.context(path.display()),
        }
    }

    fn folder(&self) -> OwnPath {
        self.home.join("records")
    }

    fn path(&self, id: &str) -> Result<OwnPath> {
        if is_id(id) { Ok(self.folder().join(format!("{id}.json"))) } else { Err(unknown(id)) }
    }
}

impl Record {
    /// The snapshot as callers see it.
    pub fn describe(&self) -> Snapshot {
        Snapshot {
            id: self.id.clone(),
            label: self.label.clone(),
            created_ms: self.created_us / 1000,
        }
    }
}

/// Refuses a label that is too long.
pub fn check_label(label: Option<&str>) -> Result<()> {
    if label.is_some_and(|label| label.len() > MAX_LABEL) {
        let message = format!("a label may have {MAX_LABEL} bytes at most");
        return Err(Error::new(Code::TooLarge, message));
    }
    Ok(())
}

/// Replaces a file so that no reader sees half of it. With `is_durable`, the new one is on disk on
/// return. The caller has the store.
pub fn write_whole(path: &OwnPath, bytes: &[u8], is_durable: bool) -> io::Result<()> {
    path.replace("draft", bytes, is_durable)
}

/// Reads a file that holds such an object, unless it is missing.
pub fn read_json<T: DeserializeOwned>(path: &OwnPath) -> Result<Option<T>> {
    match path.read() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => {
            parse(&bytes.context(path.display())?, &path.display().to_string(), VERSION).map(Some)
        }
    }
}

/// Reads a JSON object whose `version` is at most `newest`. `subject` is its name in errors.
pub fn parse<T: DeserializeOwned>(bytes: &[u8], subject: &str, newest: u32) -> Result<T> {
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
