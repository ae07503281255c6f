//! The user's package indexes and find-links, seen as one index.

use std::{collections::HashSet, io::Write, sync::Arc, time::Duration};

use futures_util::future::join_all;
use hyper::{HeaderMap, Method};
use runyard_contract::{Code, Context, Error, Hint, Result};
use runyard_state::{HomeFolders, blocking, random_id};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;
use url::Url;

use super::{
    credentials::Credentials,
    fetch::{self, Fetcher},
    listing::{Listing, Recent},
    local::{self, local_path},
    page::{self, File},
    pip_config::PipConfig,
    settings::{Settings, Source},
};
use crate::{upstream::Upstream, user::User};

/// The largest file that the host downloads for itself.
const MAX_DOWNLOAD_BYTES: usize = 256 << 20;
/// Each page is held whole in the host's memory while it is read.
const MAX_PAGES_AT_ONCE: usize = 32;

/// A file that the user's index offers.
pub struct IndexFile {
    /// Its name.
    pub filename: String,
    /// Where the index has it. It may hold a token, so runs must not see it.
    url: Url,
    /// Its hash, if the index lists one.
    pub sha256: Option<String>,
    /// The versions of Python that it is for.
    pub requires_python: Option<String>,
    /// Whether its maker has withdrawn it.
    pub yanked: bool,
}

pub(crate) struct Index {
    /// Names these sources and credentials, in every process that shares Runyard's cache.
    pub(super) id: String,
    sources: Vec<Source>,
    first_index_wins: bool,
    /// Whether the policy took remote sources away.
    is_cut_off: bool,
    pub(super) fetcher: Fetcher,
    reading: Semaphore,
}

/// Which remembered listings will do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reuse {
    Never,
    /// Those that the index lets be cached.
    Fresh,
    Any,
}

/// What the sources have of one project.
pub(super) struct Project {
    pub name: String,
    /// Each with whether it is flat.
    listings: Vec<(Arc<Listing>, bool)>,
    /// The sources that could not be read, while others had the project.
    pub failures: Vec<Error>,
}

impl Project {
    /// Its files, each name once.
    pub fn files(&self) -> impl Iterator<Item = (&Listing, &File)> {
        let mut seen = HashSet::new();
        let all = self.listings.iter().flat_map(|(listing, is_flat)| {
            let own = listing.files.iter().filter(|file| !*is_flat || file.belongs_to(&self.name));
            own.map(|file| (&**listing, file))
        });
        all.filter(move |(_, file)| seen.insert(&file.filename))
    }

    pub fn fresh_for(&self) -> Duration {
        let times = self.listings.iter().map(|(listing, _)| listing.fresh_for());
        times.min().filter(|_| self.failures.is_empty()).unwrap_or_default()
    }
}

impl Index {
    pub fn new(
        user: &User,
        pip: &PipConfig,
        upstream: &Upstream,
        home: &HomeFolders,
        offline: bool,
    ) -> Result<Self> {
        let Settings { mut sources, first_index_wins, transport } =
            Settings::read(user, pip, upstream)?;
        let configured = sources.len();
        sources.retain(|source| !offline || source.local_path().is_some());
        let credentials = Credentials::new(user, sources.iter().map(|s| s.url.clone()).collect());

        // Runs see the id, and without the salt could test guesses of a password against it.
        let mut id = blake3::Hasher::new();
        id.update(&salt(home)?).update(&[first_index_wins.into()]);
        for Source { url, is_flat } in &sources {
            let login = credentials.login(url).unwrap_or_default();
            for part in [url.as_str(), &login.user, &login.password] {
                id.update(part.as_bytes()).update(&[0, (*is_flat).into()]);
            }
        }
        if let Some(identity) = &transport.identity {
            id.update(&user.trust.trusted(identity)?.read().context(identity.display())?);
        }
        // What was fetched without checking certificates must not serve those who check them.
        id.update(transport.unverified_hosts.join(" ").as_bytes());
        Ok(Self {
            id: short(&id),
            is_cut_off: sources.len() < configured,
            sources,
            first_index_wins,
            reading: Semaphore::new(MAX_PAGES_AT_ONCE),
            fetcher: Fetcher { transport, credentials, trust: user.trust.clone() },
        })
    }

    #[expect(clippy::disallowed_methods, reason = "only names and times are read, into a hash")]
    pub fn fingerprint(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.id.as_bytes());
        for top in self.sources.iter().filter_map(Source::local_path) {
            for entry in
                walkdir::WalkDir::new(top).max_depth(2).sort_by_file_name().into_iter().flatten()
            {
                let version = entry.path().metadata().map(|found| local::version(&found));
                hasher.update(entry.file_name().as_encoded_bytes());
                hasher.update(version.unwrap_or_default().as_bytes());
            }
        }
        short(&hasher)
    }

    pub async fn project_files(&self, name: &str) -> Result<Vec<IndexFile>> {
        let project = self.project(name, Reuse::Fresh).await?;
        let files = project.files().filter_map(|(listing, file)| {
            Some(IndexFile {
                filename: file.filename.clone(),
                url: listing.locate(file)?,
                sha256: file.hashes.get("sha256").cloned(),
                requires_python: file.requires_python.clone(),
                yanked: file.is_yanked(),
            })
        });
        Ok(files.collect())
    }

    pub async fn download(&self, file: &IndexFile) -> Result<Vec<u8>> {
        let content = match local_path(&file.url) {
            Some(path) => {
                let file = self.fetcher.trust.trusted(&path)?;
                blocking(move || file.read().context(path.display())).await?
            }
            None => {
                let response =
                    self.fetcher.send(&Method::GET, file.url.clone(), &HeaderMap::new()).await?;
                if !response.status().is_success() {
                    return Err(fetch::bad_status(&response));
                }
                fetch::read_body(response, MAX_DOWNLOAD_BYTES).await?
            }
        };
        let found = format!("{:x}", Sha256::digest(&content));
        if file.sha256.as_ref().is_some_and(|listed| !listed.eq_ignore_ascii_case(&found)) {
            let deed = format!("sent a {} that does not have the listed hash", file.filename);
            return Err(fetch::failure(Code::Unavailable, &file.url, &deed));
        }
        Ok(content)
    }

    /// Asks the sources for a project. One that none of them has is no error, and has no files.
    pub(super) async fn project(&self, name: &str, reuse: Reuse) -> Result<Project> {
        let name = page::normalise(name)
            .ok_or_else(|| Error::new(Code::NotFound, "that is not the name of a project"))?;
        let mut project = Project { name, listings: Vec::new(), failures: Vec::new() };
        // Where the first index wins, later ones are not even told the name.
        let at_once = if self.first_index_wins { 1 } else { usize::MAX };
        let sources: Vec<_> = self.sources.iter().enumerate().collect();
        'sources: for group in sources.chunks(at_once) {
            let reads = group.iter().map(|&(place, _)| self.listing(place, &project.name, reuse));
            for (read, (_, source)) in join_all(reads).await.into_iter().zip(group) {
                match read {
                    Ok(listing) => {
                        let wins =
                            self.first_index_wins && !source.is_flat && !listing.files.is_empty();
                        project.listings.push((listing, source.is_flat));
                        if wins {
                            break 'sources;
                        }
                    }
                    Err(error) => {
                        project.failures.push(error);
                        if self.first_index_wins && !source.is_flat {
                            break 'sources;
                        }
                    }
                }
            }
        }
        if project.files().next().is_some() {
            return Ok(project);
        }
        match project.failures.pop() {
            Some(error) => Err(error),
            None if self.is_cut_off => Err(Error::new(
                Code::Denied,
                format!(
                    "the network policy `none` refused the package index. To reach it, use {}",
                    Hint::sandbox("network").set_to("packages")
                ),
            )),
            None => Ok(project),
        }
    }

    async fn listing(&self, place: usize, project: &str, reuse: Reuse) -> Result<Arc<Listing>> {
        let source = &self.sources[place];
        let key = format!("{}/{place}/{}", self.id, if source.is_flat { "" } else { project });
        let remembered = Recent::lock().get(&key).filter(|listing| match reuse {
            Reuse::Never => false,
            Reuse::Fresh => !listing.fresh_for().is_zero(),
            Reuse::Any => true,
        });
        if let Some(listing) = remembered {
            return Ok(listing);
        }
        let _turn = self.reading.acquire().await;
        let listing = Arc::new(Listing::read(&self.fetcher, source, project).await?);
        Recent::lock().insert(key, Arc::clone(&listing));
        Ok(listing)
    }
}

fn short(hasher: &blake3::Hasher) -> String {
    hasher.finalize().to_hex()[..20].into()
}

/// Random bytes that last as long as Runyard's cache.
fn salt(home: &HomeFolders) -> Result<Vec<u8>> {
    let path = home.cache().join("index-salt");
    if !path.exists() {
        let mut draft = home.cache().draft_file().context(path.display())?;
        write!(draft, "{}{}", random_id()?, random_id()?).context(path.display())?;
        // Another process may have been first, and then its salt stands.
        let _ = draft.persist_noclobber(&path);
    }
    path.read().context(path.display())
}
