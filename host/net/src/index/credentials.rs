//! The user's index passwords, and which requests may carry them.

use percent_encoding::percent_decode_str;
use runyard_contract::Context;
use url::{Origin, Url};

use crate::user::User;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Login {
    pub user: String,
    pub password: String,
}

impl Login {
    /// The login that is written in a URL.
    fn of(url: &Url) -> Option<Self> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let login =
            Self { user: decode(url.username()), password: decode(url.password().unwrap_or("")) };
        (login != Self::default()).then_some(login)
    }
}

#[derive(Default)]
pub(super) struct Credentials {
    /// The configured URLs, each with its login if it has one.
    sources: Vec<Url>,
    /// The entries of netrc by machine, where `None` is its default.
    netrc: Vec<(Option<String>, Login)>,
}

impl Credentials {
    pub fn new(user: &User, sources: Vec<Url>) -> Self {
        let file = user.trusted(user.variable("NETRC").unwrap_or("~/.netrc").as_ref());
        let bytes = file.and_then(|file| user.usable(file.read().context(file.path().display())));
        Self { sources, netrc: parse_netrc(&String::from_utf8_lossy(&bytes.unwrap_or_default())) }
    }

    /// The login for one request. Each hop of a redirect asks anew, so none is carried elsewhere.
    pub fn login(&self, url: &Url) -> Option<Login> {
        let origin = url.origin();
        let shared_path = |source: &Url| {
            source.path().split('/').zip(url.path().split('/')).take_while(|(a, b)| a == b).count()
        };
        let nearest = self.sources_at(&origin).filter(|source| Login::of(source).is_some());
        let written = Login::of(url).or_else(|| Login::of(nearest.max_by_key(|s| shared_path(s))?));
        match written {
            Some(login) if login.password.is_empty() => {
                let stored = self.in_netrc(url).filter(|stored| stored.user == login.user);
                stored.or(Some(login))
            }
            written => written.or_else(|| self.in_netrc(url)),
        }
    }

    fn sources_at(&self, origin: &Origin) -> impl Iterator<Item = &Url> {
        self.sources.iter().filter(move |source| source.origin() == *origin)
    }

    fn in_netrc(&self, url: &Url) -> Option<Login> {
        let is_source = self.sources_at(&url.origin()).next().is_some();
        // A link must not move a password from TLS into the clear.
        let may_be_clear = self.sources.iter().any(|source| source.scheme() == "http")
            && (is_source || self.sources.iter().all(|source| source.host() != url.host()));
        if url.scheme() == "http" && !may_be_clear {
            return None;
        }
        let entry = |machine| self.netrc.iter().find(|entry| entry.0.as_deref() == machine);
        let found = entry(url.host_str()).or_else(|| entry(None).filter(|_| is_source));
        found.map(|(_, login)| login.clone())
    }
}

fn parse_netrc(text: &str) -> Vec<(Option<String>, Login)> {
    let mut entries: Vec<(_, Login)> = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}');
    while let Some(keyword) = take_word(&mut rest) {
        match (keyword.as_str(), entries.last_mut()) {
            ("machine", _) => {
                let machine = take_word(&mut rest).unwrap_or_default().to_lowercase();
                entries.push((Some(machine), Login::default()));
            }
            ("default", _) => entries.push((None, Login::default())),
            ("login" | "user", Some((_, login))) => {
                login.user = take_word(&mut rest).unwrap_or_default()
            }
            ("password", Some((_, login))) => {
                login.password = take_word(&mut rest).unwrap_or_default()
            }
            ("account", _) => drop(take_word(&mut rest)),
            ("macdef", _) => {
                let end = ["\n\n", "\n\r\n"].iter().filter_map(|blank| rest.find(blank)).min();
                rest = &rest[end.unwrap_or(rest.len())..];
            }
            (word, _) if word.starts_with('#') => {
                rest = &rest[rest.find('\n').unwrap_or(rest.len())..]
            }
            _ => {}
        }
    }
    entries
}

/// Takes the next word, which may be in double quotes and have backslash escapes.
fn take_word(rest: &mut &str) -> Option<String> {
    let text = rest.trim_start();
    let quoted = text.strip_prefix('"');
    let mut chars = quoted.unwrap_or(text).chars();
    let mut word = String::new();
    while quoted.is_some() || !chars.as_str().starts_with(char::is_whitespace) {
        match chars.next() {
            Some('\\') => word.extend(chars.next()),
            Some('"') if quoted.is_some() => break,
            Some(other) => word.push(other),
            None => break,
        }
    }
    *rest = chars.as_str();
    (!text.is_empty()).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_goes_only_where_it_belongs() {
        let sources =
            ["https://a:p%40ss@one.test/a/", "https://b:2@one.test/b/", "https://two.test/"];
        let netrc = "# machine no.test\nmachine Files.test\r\n login f password \"x \\\"y\"\n\
                     macdef m\nmachine no.test login n password n\n\ndefault login d password #d";
        let credentials = Credentials {
            sources: sources.map(|url| url.parse().unwrap()).into(),
            netrc: parse_netrc(netrc),
        };
        for (url, expected) in [
            ("https://one.test/a/x.whl", Some("a:p@ss")),
            ("https://one.test/b/x.whl", Some("b:2")),
            ("https://own:3@one.test/b/", Some("own:3")),
            ("https://one.test:8443/a/", None),
            ("http://one.test/a/", None),
            ("https://files.test/x.whl", Some("f:x \"y")),
            ("http://files.test/x.whl", None),
            ("https://two.test/x/", Some("d:#d")),
            ("https://no.test/", None),
        ] {
            let login = credentials.login(&url.parse().unwrap());
            let login = login.map(|login| format!("{}:{}", login.user, login.password));
            assert_eq!(login.as_deref(), expected, "{url}");
        }
    }
}
