//! The files that name snapshots.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::tree::Hash;
use crate::{
    Code, Error, Result,
    call::Snapshot,
    error::About,
    state::{State, make_private, random_id},
};

/// The version of all that snapshots store or export.
pub(super) const VERSION: u32 = 1;

const ID_LENGTH: usize = 10;

/// Each installed package's version, by its name.
pub(super) type Packages = BTreeMap<String, String>;

/// A state of the sandbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Content {
    #[serde(with = "hex")]
    pub workspace: Hash,
    #[serde(with = "hex")]
    pub venv: Hash,
    pub packages: Packages,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    pub id: String,
    pub label: Option<String>,
    /// Finer than callers see it, to keep the order of snapshots that come close together.
    created_us: i64,
    pub content: Content,
}

/// Where the state folder at `folder` keeps its snapshots.
pub(super) fn home(folder: &Path) -> PathBuf {
    folder.join("snapshots")
}

/// How many snapshots the state folder at `folder` holds.
pub(crate) fn count(folder: &Path) -> usize {
    // What cannot be listed must not be taken for nothing.
    ids(folder).map_or(1, |ids| ids.len())
}

impl Record {
    /// Saves a new snapshot, whose objects the store has kept.
    pub fn create(state: &State, label: Option<String>, content: Content) -> Result<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let id = random_id()?[..ID_LENGTH].into();
        let record =
            Self { version: VERSION, id, label, created_us: now.as_micros() as i64, content };
        make_private(&records(state.folder()))?;
        write_json(&path(state, &record.id)?, &record).map(|()| record)
    }

    pub fn read(state: &State, id: &str) -> Result<Self> {
        read_json(&path(state, id)?)?.ok_or_else(|| unknown(id))
    }

    /// Every snapshot, oldest first.
    pub fn all(state: &State) -> Result<Vec<Self>> {
        let mut all = Vec::<Self>::new();
        for id in ids(state.folder()).about("the snapshots")? {
            all.extend(read_json(&path(state, &id)?)?);
        }
        all.sort_by_key(|record| record.created_us);
        Ok(all)
    }

    pub fn delete(state: &State, id: &str) -> Result<()> {
        match fs::remove_file(path(state, id)?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(unknown(id)),
            removed => removed.about(id),
        }
    }

    pub fn describe(&self) -> Snapshot {
        Snapshot {
            id: self.id.clone(),
            label: self.label.clone(),
            created_ms: self.created_us / 1000,
        }
    }
}

/// Replaces a file so that no reader sees half of it. The caller has the store.
pub(super) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_file_name("draft");
    fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path))
}

pub(super) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_whole(path, &serde_json::to_vec(value).about(path.display())?).about(path.display())
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => parse(&bytes.about(path.display())?, &path.display().to_string()).map(Some),
    }
}

/// Reads a JSON object that has a `version`. `subject` is its name in errors.
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8], subject: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Head {
        version: u32,
    }

    let damaged = |error| Error::new(Code::Io, format!("{subject} is damaged ({error})"));
    let Head { version } = serde_json::from_slice(bytes).map_err(damaged)?;
    if version > VERSION {
        let message = format!("{subject} has format {version}, from a newer Runyard. Upgrade");
        return Err(Error::new(Code::Unavailable, message));
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

fn records(folder: &Path) -> PathBuf {
    home(folder).join("records")
}

fn ids(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(records(folder)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?.collect::<io::Result<Vec<_>>>()?,
    };
    let id = |entry: &fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.into());
    Ok(entries.iter().filter_map(id).filter(|id: &String| is_id(id)).collect())
}

fn is_id(text: &str) -> bool {
    text.len() == ID_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn path(state: &State, id: &str) -> Result<PathBuf> {
    if !is_id(id) {
        return Err(unknown(id));
    }
    Ok(records(state.folder()).join(format!("{id}.json")))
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
