//! Where the user's packages come from: pip's settings, or uv's variables where pip has none.

use std::{path::PathBuf, time::Duration};

use runyard_contract::{Error, Result};
use url::Url;

use super::{PipConfig, fetch::Transport};
use crate::{upstream::Upstream, user::User};

/// The index of pip and uv when nothing is set.
const DEFAULT_INDEX: &str = "https://pypi.org/simple/";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

/// A place that offers packages.
pub(super) struct Source {
    pub url: Url,
    /// Whether it lists the files of all projects together, as find-links do.
    pub is_flat: bool,
}

impl Source {
    pub fn local_path(&self) -> Option<PathBuf> {
        super::local_path(&self.url)
    }
}

pub(super) struct Settings {
    /// Where two offer a file of one name, the earlier counts.
    pub sources: Vec<Source>,
    /// Whether the first index that has a project hides it on the others, as in uv. pip merges them.
    pub first_index_wins: bool,
    pub transport: Transport,
}

impl Settings {
    pub fn read(user: &User, pip: &PipConfig, upstream: &Upstream) -> Result<Self> {
        let links: Vec<_> = match pip.get("find-links") {
            Some(links) => links.split_whitespace().collect(),
            None => {
                user.variable("UV_FIND_LINKS").unwrap_or("").split(',').map(str::trim).collect()
            }
        };
        let mut sources = Vec::new();
        for link in links.into_iter().filter(|link| !link.is_empty()) {
            sources.extend(locate(user, link)?.map(|url| Source { url, is_flat: true }));
        }

        let from_pip = pip.get("index-url").or(pip.get("extra-index-url")).is_some();
        let indexes = match from_pip {
            _ if pip.is_on("no-index") => Vec::new(),
            true => pip_indexes(user, pip)?,
            false => uv_indexes(user)?,
        };
        sources.extend(indexes.into_iter().map(|url| Source { url, is_flat: false }));
        let uv_merges = user.variable("UV_INDEX_STRATEGY").is_some_and(|s| s.starts_with("unsafe"));
        let transport = transport(user, pip, upstream)?;
        Ok(Self { sources, first_index_wins: !from_pip && !uv_merges, transport })
    }
}

fn words(list: Option<&str>) -> impl Iterator<Item = &str> {
    list.unwrap_or("").split_whitespace()
}

fn pip_indexes(user: &User, pip: &PipConfig) -> Result<Vec<Url>> {
    let main = pip.get("index-url").unwrap_or(DEFAULT_INDEX);
    let all = [main].into_iter().chain(words(pip.get("extra-index-url")));
    all.filter_map(|text| locate(user, text).transpose()).collect()
}

fn uv_indexes(user: &User) -> Result<Vec<Url>> {
    let main = user.variable("UV_DEFAULT_INDEX").or(user.variable("UV_INDEX_URL"));
    let extra = words(user.variable("UV_INDEX")).chain(words(user.variable("UV_EXTRA_INDEX_URL")));
    let mut indexes = Vec::new();
    for entry in extra.chain([main.unwrap_or(DEFAULT_INDEX)]) {
        let named = entry.split_once('=').filter(|(name, _)| !name.contains([':', '/']));
        let Some(mut url) = locate(user, named.map_or(entry, |(_, url)| url))? else { continue };
        if let Some((name, _)) = named {
            let name = name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            // The setters escape everything but the escape character.
            let part = |part| {
                user.variable(&format!("UV_INDEX_{name}_{part}"))
                    .map(|text| text.replace('%', "%25"))
            };
            if let Some(login) = part("USERNAME") {
                let _ = url.set_username(&login);
            }
            if let Some(password) = part("PASSWORD") {
                let _ = url.set_password(Some(&password));
            }
        }
        indexes.push(url);
    }
    Ok(indexes)
}

/// The URL of a setting, or `None` for a local path that is missing or not to be trusted.
fn locate(user: &User, text: &str) -> Result<Option<Url>> {
    // The text may hold a password, so no message repeats it.
    let malformed = || {
        Error::invalid(
            "an index or find-links of your pip or uv settings is neither an http(s) URL nor a \
             path. It takes no quotes, and no comment on its line. See `pip config debug`",
        )
    };
    let path = match Url::parse(text) {
        Ok(_) if text.contains(" #") || text.contains(" ;") => return Err(malformed()),
        Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(Some(url)),
        Ok(url) if url.scheme() == "file" => url.to_file_path().map_err(|()| malformed())?,
        _ if text.contains("://") => return Err(malformed()),
        _ => text.into(),
    };
    Ok(user.trusted(&path).and_then(|found| Url::from_file_path(found.path()).ok()))
}

fn transport(user: &User, pip: &PipConfig, upstream: &Upstream) -> Result<Transport> {
    let trusted = |path: &str| user.trusted(path.as_ref()).map(|found| found.path().to_owned());
    let file = |setting: Option<&str>| {
        let find = |path: &str| {
            trusted(path).ok_or_else(|| {
                Error::invalid(format!(
                    "the certificate {path} of your pip settings is missing, or lies where the \
                     sandbox can write. Move it, or mend the setting"
                ))
            })
        };
        setting.map(find).transpose()
    };
    let bundle = user.variable("REQUESTS_CA_BUNDLE").or(user.variable("CURL_CA_BUNDLE"));
    let timeout = match pip.get("timeout").or(user.variable("UV_HTTP_TIMEOUT")) {
        Some(text) => text
            .parse()
            .ok()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .filter(|timeout| !timeout.is_zero())
            .ok_or_else(|| {
                Error::invalid(format!("the index timeout {text:?} is not a number of seconds"))
            })?,
        None => DEFAULT_TIMEOUT,
    };
    let unverified = words(pip.get("trusted-host").or(user.variable("UV_INSECURE_HOST")));
    Ok(Transport {
        upstream: pip
            .get("proxy")
            .map_or_else(|| upstream.clone(), |proxy| upstream.through(proxy)),
        authorities: file(pip.get("cert"))?.or_else(|| trusted(bundle?)),
        identity: file(pip.get("client-cert").or(user.variable("SSL_CLIENT_CERT")))?,
        unverified_hosts: unverified.map(str::to_lowercase).collect(),
        timeout: timeout.min(MAX_TIMEOUT),
    })
}
