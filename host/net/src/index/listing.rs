//! What one source offers, read from its page or folder, and remembered for a short while.

use std::{
    collections::VecDeque,
    io::{self, Read},
    path::Path,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use flate2::read::GzDecoder;
use hyper::{
    HeaderMap, Method,
    header::{self, HeaderValue},
};
use runyard_contract::{Code, Context, Error, Result};
use runyard_state::{Held, Trust, blocking, lock};
use url::Url;

use super::{
    fetch::{Fetcher, bad_status, failure, read_body},
    page::{self, BadPage, File},
    settings::Source,
};

const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, \
                      application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";
const MAX_PAGE_BYTES: usize = 128 << 20;
/// How long a listing's links are used. Indexes sign links that expire.
const LINK_LIFE: Duration = Duration::from_secs(120);
/// The most files that the remembered listings of a process hold together.
const MAX_REMEMBERED: usize = 60_000;

pub(super) struct Listing {
    base: Url,
    pub files: Vec<File>,
    read_at: Instant,
    /// How long the index lets it be cached.
    max_age: Duration,
}

impl Listing {
    fn new(base: Url, mut files: Vec<File>, max_age: Duration) -> Self {
        files.retain(File::is_archive);
        Self { base, files, read_at: Instant::now(), max_age }
    }

    /// Reads what `source` has of `project`, which for a flat source is all that it has.
    pub async fn read(fetcher: &Fetcher, source: &Source, project: &str) -> Result<Self> {
        let mut url = source.url.clone();
        if source.is_flat {
            let file = File::at(url.as_str());
            if file.is_archive() {
                return Ok(Self::new(url, vec![file], Duration::ZERO));
            }
        } else if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend([project, ""]);
        }
        match super::local_path(&url) {
            Some(path) => {
                let (is_flat, trust) = (source.is_flat, fetcher.trust.clone());
                blocking(move || Self::read_local(url, &path, is_flat, &trust)).await
            }
            None => Self::read_remote(fetcher, url).await,
        }
    }

    fn read_local(mut url: Url, path: &Path, is_flat: bool, trust: &Trust) -> Result<Self> {
        let page = if is_flat { path.into() } else { path.join("index.html") };
        let files = if let Some(file) = trust.trusted(&page).ok().filter(Held::is_file) {
            let body = file.open().and_then(read_page).context(page.display())?;
            body.and_then(|body| page::parse_html(&body, &mut url))
                .map_err(|bad| refusal(bad, &url))?
        } else if let Some(folder) = trust.trusted(path).ok().filter(Held::is_dir) {
            let entries =
                folder.names().context(path.display())?.into_iter().map(|it| path.join(it));
            // Only a link can lead from a trusted folder to a file that a run wrote.
            let entries = entries.filter(|entry| !entry.is_symlink() || !trust.is_exposed(entry));
            let mut links: Vec<_> = entries.flat_map(Url::from_file_path).collect();
            links.sort();
            links.iter().map(|link| File::at(link.as_str())).collect()
        } else {
            Vec::new()
        };
        Ok(Self::new(url, files, Duration::ZERO))
    }

    async fn read_remote(fetcher: &Fetcher, url: Url) -> Result<Self> {
        let headers = HeaderMap::from_iter([
            (header::ACCEPT, HeaderValue::from_static(ACCEPT)),
            (header::ACCEPT_ENCODING, HeaderValue::from_static("gzip")),
        ]);
        let response = fetcher.send(&Method::GET, url, &headers).await?;
        let text = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let (mut base, max_age) = (response.url().clone(), max_age(text(header::CACHE_CONTROL)));
        if !response.status().is_success() {
            return match bad_status(&response) {
                error if error.code() == Code::NotFound => Ok(Self::new(base, Vec::new(), max_age)),
                error => Err(error),
            };
        }
        let is_json = text(header::CONTENT_TYPE).is_some_and(|kind| kind.contains("json"));
        let is_packed = text(header::CONTENT_ENCODING) == Some("gzip");
        let body = read_body(response, MAX_PAGE_BYTES).await?;
        blocking(move || {
            let body = match is_packed {
                true => read_page(GzDecoder::new(&body[..])).unwrap_or(Err(BadPage::Damaged)),
                false => Ok(body),
            };
            let files = body.and_then(|body| match is_json {
                true => page::parse_json(&body),
                false => page::parse_html(&body, &mut base),
            });
            let files = files.map_err(|bad| refusal(bad, &base))?;
            Ok(Self::new(base, files, max_age))
        })
        .await
    }

    /// Where one of its files really is.
    pub fn locate(&self, file: &File) -> Option<Url> {
        self.base.join(&file.url).ok().filter(|url| page::may_link(&self.base, url))
    }

    /// How much longer it may be cached.
    pub fn fresh_for(&self) -> Duration {
        self.max_age.saturating_sub(self.read_at.elapsed())
    }
}

fn read_page(source: impl Read) -> io::Result<Result<Vec<u8>, BadPage>> {
    let mut page = Vec::new();
    let length = source.take(MAX_PAGE_BYTES as u64 + 1).read_to_end(&mut page)?;
    Ok(if length > MAX_PAGE_BYTES { Err(BadPage::TooLarge) } else { Ok(page) })
}

fn refusal(bad: BadPage, url: &Url) -> Error {
    match bad {
        BadPage::Damaged => failure(Code::Unavailable, url, "sent a damaged page"),
        BadPage::TooLarge => {
            let (size, files) = (MAX_PAGE_BYTES >> 20, page::MAX_FILES);
            let deed =
                format!("sent a page that is too large. One may have {size} MiB and {files} files");
            failure(Code::TooLarge, url, &deed)
        }
    }
}

fn max_age(cache_control: Option<&str>) -> Duration {
    let mut directives = cache_control.unwrap_or("").split(',').map(str::trim);
    if directives.clone().any(|directive| matches!(directive, "no-cache" | "no-store")) {
        return Duration::ZERO;
    }
    let seconds = directives.find_map(|directive| directive.strip_prefix("max-age=")?.parse().ok());
    Duration::from_secs(seconds.unwrap_or(0))
}

/// The listings that this process read lately, oldest first, so that the download which follows a
/// page need not read it again.
pub(super) struct Recent(VecDeque<(String, Arc<Listing>)>);

impl Recent {
    pub fn lock() -> MutexGuard<'static, Self> {
        static RECENT: Mutex<Recent> = Mutex::new(Recent(VecDeque::new()));
        let mut recent = lock(&RECENT);
        recent.0.retain(|(_, listing)| listing.read_at.elapsed() < LINK_LIFE);
        recent
    }

    pub fn get(&self, key: &str) -> Option<Arc<Listing>> {
        self.0.iter().find(|(other, _)| other == key).map(|(_, listing)| Arc::clone(listing))
    }

    pub fn insert(&mut self, key: String, listing: Arc<Listing>) {
        // An empty listing takes room too.
        let weight = |listing: &Listing| listing.files.len() + 50;
        self.0.retain(|(other, _)| *other != key);
        let mut total = weight(&listing) + self.0.iter().map(|(_, old)| weight(old)).sum::<usize>();
        while total > MAX_REMEMBERED
            && let Some((_, oldest)) = self.0.pop_front()
        {
            total -= weight(&oldest);
        }
        self.0.push_back((key, listing));
    }
}
