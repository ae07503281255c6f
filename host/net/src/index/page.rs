//! Project pages of the simple repository API, in HTML and JSON.
//!
//! A page for runs is written afresh from the known fields, so no URL of the real one reaches them.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use runyard_contract::JsonBudget;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use url::Url;

use super::html;

pub(super) const JSON: &str = "application/vnd.pypi.simple.v1+json";
const ARCHIVES: &[&str] = &[".whl", ".tar.gz", ".zip", ".tgz", ".tar.bz2", ".tar.xz", ".tar"];
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b'+').remove(b'!');

/// The most files on a page. Each takes about a kilobyte of memory, however short its link is.
pub(super) const MAX_FILES: usize = 250_000;

/// The most JSON values in the entry of one file. PyPI's have about 15.
const MAX_FILE_VALUES: usize = 256;

/// Why a page gives no files.
#[derive(Debug)]
pub(super) enum BadPage {
    Damaged,
    TooLarge,
}

type Hashes = BTreeMap<String, String>;

/// A field that is either a plain yes or no, or a yes with details.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Flag<T> {
    Plain(bool),
    With(T),
}

fn is_set<T>(flag: Option<&Flag<T>>) -> bool {
    !matches!(flag, None | Some(Flag::Plain(false)))
}

/// A file as a page lists it.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct File {
    pub filename: String,
    /// Where the index has it, maybe relative to the page.
    #[serde(skip_serializing)]
    pub url: String,
    #[serde(default)]
    pub hashes: Hashes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requires_python: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    yanked: Option<Flag<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    core_metadata: Option<Flag<Hashes>>,
    /// The older name of `core_metadata`.
    #[serde(skip_serializing)]
    dist_info_metadata: Option<Flag<Hashes>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upload_time: Option<String>,
}

impl File {
    /// The file that a link names, with the hash in its fragment.
    pub fn at(link: &str) -> Self {
        let (url, fragment) = link.split_once('#').unwrap_or((link, ""));
        let path = url.split_once('?').map_or(url, |(path, _)| path);
        let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
        Self {
            filename: percent_decode_str(name).decode_utf8_lossy().into(),
            url: url.into(),
            hashes: parse_hashes(fragment),
            ..Self::default()
        }
    }

    pub fn is_yanked(&self) -> bool {
        is_set(self.yanked.as_ref())
    }

    pub fn has_metadata(&self) -> bool {
        is_set(self.core_metadata.as_ref())
    }

    pub fn is_archive(&self) -> bool {
        !self.filename.contains('/') && ARCHIVES.iter().any(|end| self.filename.ends_with(end))
    }

    /// Whether its name makes it a release of `project`, a normalised name.
    pub fn belongs_to(&self, project: &str) -> bool {
        let name = &self.filename;
        // A source archive's project name may itself hold hyphens.
        let ends =
            name.match_indices('-').take(if name.ends_with(".whl") { 1 } else { usize::MAX });
        ends.filter(|(end, _)| name[end + 1..].starts_with(|c: char| c.is_ascii_digit()))
            .any(|(end, _)| normalise(&name[..end]).as_deref() == Some(project))
    }

    /// Its link on the gateway, relative to the project's page.
    fn link(&self) -> String {
        utf8_percent_encode(&self.filename, ESCAPED).to_string()
    }
}

/// A project's name in its one spelling, if it is a valid name.
pub(super) fn normalise(name: &str) -> Option<String> {
    if name.len() > 200 {
        return None;
    }
    let parts: Vec<_> = name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect();
    let is_valid = parts.iter().all(|part| part.bytes().all(|c| c.is_ascii_alphanumeric()));
    (is_valid && !parts.is_empty()).then(|| parts.join("-").to_lowercase())
}

fn parse_hashes(text: &str) -> Hashes {
    let known = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];
    let pairs = text.split('&').filter_map(|pair| pair.split_once('='));
    pairs.filter(|(name, _)| known.contains(name)).map(|(a, b)| (a.into(), b.into())).collect()
}

/// The strongest hash as `name=value`, since HTML has room for one.
fn best_hash(hashes: &Hashes) -> Option<String> {
    let best = hashes.get_key_value("sha256").or(hashes.last_key_value());
    best.map(|(name, value)| format!("{name}={value}"))
}

pub(super) fn parse_json(page: &[u8]) -> Result<Vec<File>, BadPage> {
    #[derive(Deserialize)]
    struct Page<'a> {
        #[serde(borrow)]
        files: Vec<&'a RawValue>,
    }
    let spend = |values, json: &[u8]| {
        JsonBudget { values, objects: values }.spend(json).map_err(|_| BadPage::TooLarge)
    };
    spend(MAX_FILES * 16, page)?;
    let entries = serde_json::from_slice::<Page<'_>>(page).map_err(|_| BadPage::Damaged)?.files;
    if entries.len() > MAX_FILES {
        return Err(BadPage::TooLarge);
    }
    let parse = |entry: &RawValue| {
        spend(MAX_FILE_VALUES, entry.get().as_bytes())?;
        let mut file: File = serde_json::from_str(entry.get()).map_err(|_| BadPage::Damaged)?;
        let older = file.dist_info_metadata.take();
        file.core_metadata = file.core_metadata.take().or(older);
        Ok(file)
    };
    entries.into_iter().map(parse).collect()
}

/// The files of a page. As in a browser, only one `<base>` tag changes `base`.
pub(super) fn parse_html(page: &[u8], base: &mut Url) -> Result<Vec<File>, BadPage> {
    let page = String::from_utf8_lossy(page);
    let has_many_tags = memchr::memchr_iter(b'<', page.as_bytes()).count() > MAX_FILES;
    if has_many_tags && html::tags(&page).filter(|tag| tag.is("a")).nth(MAX_FILES).is_some() {
        return Err(BadPage::TooLarge);
    }
    let (mut files, mut has_base) = (Vec::new(), false);
    for tag in html::tags(&page) {
        let Some(link) = tag.get("href") else { continue };
        if tag.is("base") && !has_base {
            if let Some(url) = base.join(&link).ok().filter(|url| may_link(base, url)) {
                (*base, has_base) = (url, true);
            }
        } else if tag.is("a") {
            let metadata =
                tag.get("data-core-metadata").or_else(|| tag.get("data-dist-info-metadata"));
            files.push(File {
                requires_python: tag.get("data-requires-python").map(Into::into),
                yanked: tag.get("data-yanked").map(|reason| match &*reason {
                    "" => Flag::Plain(true),
                    reason => Flag::With(reason.into()),
                }),
                core_metadata: metadata.map(|value| match parse_hashes(&value) {
                    hashes if hashes.is_empty() => Flag::Plain(value != "false"),
                    hashes => Flag::With(hashes),
                }),
                upload_time: tag.get("data-upload-time").map(Into::into),
                ..File::at(link.trim())
            });
        }
    }
    Ok(files)
}

/// Whether a page may lead to `target`. Only a local page may name the host's files.
pub(super) fn may_link(page: &Url, target: &Url) -> bool {
    matches!((page.scheme(), target.scheme()), (_, "http" | "https") | ("file", "file"))
}

pub(super) fn write_json(project: &str, files: &[&File]) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Linked<'a> {
        url: String,
        #[serde(flatten)]
        file: &'a File,
    }
    #[derive(Serialize)]
    struct Page<'a> {
        meta: serde_json::Value,
        name: &'a str,
        files: Vec<Linked<'a>>,
    }
    serde_json::to_string(&Page {
        meta: serde_json::json!({ "api-version": "1.0" }),
        name: project,
        files: files.iter().map(|file| Linked { url: file.link(), file }).collect(),
    })
}

pub(super) fn write_html(files: &[&File]) -> String {
    let mut page = String::from("<!DOCTYPE html>\n<html><body>\n");
    for file in files {
        let fragment = best_hash(&file.hashes).map(|hash| format!("#{hash}"));
        let yanked = match &file.yanked {
            Some(Flag::With(reason)) => Some(reason.clone()),
            _ => file.is_yanked().then(String::new),
        };
        let metadata = match &file.core_metadata {
            Some(Flag::With(hashes)) if !hashes.is_empty() => best_hash(hashes),
            _ => file.has_metadata().then(|| "true".into()),
        };
        page.push_str("<a");
        for (name, value) in [
            ("href", Some(file.link() + &fragment.unwrap_or_default())),
            ("data-requires-python", file.requires_python.clone()),
            ("data-yanked", yanked),
            ("data-core-metadata", metadata),
            ("data-upload-time", file.upload_time.clone()),
        ] {
            page.extend(value.map(|value| format!(" {name}=\"{}\"", html::escape(&value))));
        }
        page.extend([">", &html::escape(&file.filename), "</a><br>\n"]);
    }
    page + "</body></html>\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_keep_every_field_but_the_url() {
        let mut base: Url = "https://index.test/simple/a/".parse().unwrap();
        let page = br#"<base href="file:///etc/"><base href="/secret/">
            <a href="x/a-1%2Bcpu.zip?token=secret#sha256=00" data-requires-python="&gt;=3"
               data-yanked="&quot;bad" data-dist-info-metadata="sha256=11">a</a>"#;
        let mut files = parse_html(page, &mut base).unwrap();
        assert_eq!(base.as_str(), "https://index.test/secret/");
        assert!(files[0].is_yanked() && files[0].has_metadata());
        let (json, html) = (write_json("a", &[&files[0]]).unwrap(), write_html(&[&files[0]]));
        assert!(!json.contains("secret") && !html.contains("secret"));
        files[0].url = "a-1+cpu.zip".into();
        assert_eq!(parse_json(json.as_bytes()).unwrap(), files);
        assert_eq!(parse_html(html.as_bytes(), &mut base).unwrap(), files);
    }

    #[test]
    fn a_file_belongs_to_the_project_that_it_names() {
        for (name, expected) in [
            ("My_Lib-1.0-py3-none-any.whl", true),
            ("my-lib-1.0.tar.gz", true),
            ("my.lib-1.0.zip", true),
            ("my-lib-extra-1.0.tar.gz", false),
            ("my_lib2-1.0-py3-none-any.whl", false),
        ] {
            assert_eq!(File::at(name).belongs_to("my-lib"), expected, "{name}");
        }
    }
}
