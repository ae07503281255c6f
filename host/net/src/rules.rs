//! Which destinations a policy and its allow-list let through.

use std::{fmt, net::IpAddr};

use runyard_contract::{Error, Hint, Network, Result};
use url::Host;

use super::address::Scope;

/// The name under which runs reach granted ports of the host's loopback.
const HOST_ALIAS: &str = "host.runyard.internal";

/// A host and port that a run asks for, in one spelling.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Destination {
    pub host: Host,
    pub port: u16,
}

impl Destination {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: parse_host(host)?, port })
    }

    /// The host's name, unless it was given by address.
    pub fn name(&self) -> Option<&str> {
        match &self.host {
            Host::Domain(name) => Some(name),
            _ => None,
        }
    }

    pub fn is_host_alias(&self) -> bool {
        self.name() == Some(HOST_ALIAS)
    }

    /// Whether it names the host's loopback, in any way that needs no look-up.
    pub fn is_on_loopback(&self) -> bool {
        self.is_host_alias() || is_loopback(&self.host)
    }

    /// Why this destination is refused, and what would let it through. `found` is its
    /// address, if it was looked up.
    pub fn refusal(&self, network: Network, found: Option<(IpAddr, Scope)>) -> String {
        let Self { host, port } = self;
        let way_out = match found {
            _ if network == Network::None => {
                let packages = Hint::sandbox("network").set_to(Network::Packages);
                format!("the policy is `none`. To reach it, use {packages} and {}", allow(host))
            }
            _ if self.is_host_alias() => format!("to reach it, use {}", allow(self)),
            _ if is_loopback(host) => host_loopback_hint(port),
            Some((_, Scope::Loopback)) => host_loopback_hint(port),
            Some((address, Scope::Local)) => format!(
                "{address} belongs to the host or its link. To reach it, ask for that address and \
                 use {}",
                allow(address)
            ),
            Some((address, _)) => {
                format!("{address} is a private address. To reach it, use {}", allow(host))
            }
            None => format!("to reach it, use {}", allow(host)),
        };
        format!("the network policy refused {self}: {way_out}")
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

fn allow(entry: impl fmt::Display) -> Hint {
    Hint::sandbox("allow").including(entry)
}

fn host_loopback_hint(port: impl fmt::Display) -> String {
    let allow = allow(format_args!("{HOST_ALIAS}:{port}"));
    format!("that is the host's loopback. Runs reach it as {HOST_ALIAS}, with {allow}")
}

/// Parses a host as browsers do, so that `0x7f.1` is an address and case does not count.
fn parse_host(text: &str) -> Option<Host> {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
    };
    match Host::parse(text.strip_suffix('.').unwrap_or(text)).ok()? {
        Host::Domain(name) if name.len() > 253 || !name.split('.').all(is_label) => None,
        host => Some(host),
    }
}

fn is_loopback(host: &Host) -> bool {
    match *host {
        Host::Domain(ref name) => name == "localhost" || is_below(name, "localhost"),
        Host::Ipv4(address) => Scope::of(address.into()) == Scope::Loopback,
        Host::Ipv6(address) => Scope::of(address.into()) == Scope::Loopback,
    }
}

fn is_below(name: &str, domain: &str) -> bool {
    name.strip_suffix(domain).is_some_and(|start| start.ends_with('.'))
}

enum Hosts {
    One(Host),
    Below(String),
}

/// An entry of the allow-list.
struct Rule {
    hosts: Hosts,
    port: Option<u16>,
}

impl Rule {
    fn parse(text: &str) -> Result<Self> {
        let invalid = |cause: &str| Error::invalid(format!("cannot allow {text:?}: {cause}"));
        let malformed =
            || invalid("write `host`, `host:port` or `*.domain`, with no scheme or path");
        let (host, port) = match text.rsplit_once(':') {
            _ if text.parse::<std::net::Ipv6Addr>().is_ok() => (format!("[{text}]"), None),
            Some((host, port)) if !text.ends_with(']') => {
                let port = port.parse().ok().filter(|&port: &u16| port > 0);
                (host.into(), Some(port.ok_or_else(malformed)?))
            }
            _ => (text.into(), None),
        };
        let below = host.strip_prefix("*.");
        let hosts = match parse_host(below.unwrap_or(&host)).ok_or_else(malformed)? {
            host if is_loopback(&host) => {
                let port = port.map_or("PORT".into(), |port| port.to_string());
                return Err(invalid(&host_loopback_hint(port)));
            }
            Host::Domain(name) if below.is_some() => Hosts::Below(name),
            _ if below.is_some() => return Err(malformed()),
            Host::Domain(name) if name == HOST_ALIAS && port.is_none() => {
                return Err(invalid(&format!("name the port, as in {HOST_ALIAS}:8000")));
            }
            host => Hosts::One(host),
        };
        Ok(Self { hosts, port })
    }

    fn grant(&self, to: &Destination) -> Option<Scope> {
        if self.port.is_some_and(|port| port != to.port) {
            return None;
        }
        match &self.hosts {
            Hosts::One(host) if *host != to.host => None,
            Hosts::One(_) if to.is_host_alias() => Some(Scope::Loopback),
            // Whoever runs a name's DNS picks its address, so no name leads to the host itself.
            Hosts::One(Host::Domain(_)) => Some(Scope::Private),
            Hosts::One(_) => Some(Scope::Local),
            // Strangers can often make names below a domain, and point them anywhere.
            Hosts::Below(domain) => is_below(to.name()?, domain).then_some(Scope::Public),
        }
    }
}

/// A policy with its allow-list.
pub(super) struct Rules {
    pub network: Network,
    allowed: Vec<Rule>,
}

impl Rules {
    pub fn new(network: Network, allow: &[String]) -> Result<Self> {
        if network == Network::None && !allow.is_empty() {
            return Err(Error::invalid(
                "the network policy `none` cannot allow hosts. Use `packages`, or drop `allow`",
            ));
        }
        let allowed = allow.iter().map(|text| Rule::parse(text)).collect::<Result<_>>()?;
        Ok(Self { network, allowed })
    }

    pub fn reach_past_the_index(&self) -> bool {
        matches!(self.network, Network::Public | Network::Host) || !self.allowed.is_empty()
    }

    /// The most guarded scope that the destination's address may have. With `None` it is refused
    /// before its name is looked up, since a look-up carries data out too.
    pub fn grant(&self, to: &Destination) -> Option<Scope> {
        let by_policy = match self.network {
            Network::Host => return Some(Scope::Loopback),
            Network::Public => Some(Scope::Public),
            _ => None,
        };
        let grant = self.allowed.iter().filter_map(|rule| rule.grant(to)).chain(by_policy).max()?;
        (grant == Scope::Loopback || !to.is_on_loopback()).then_some(grant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grant(network: Network, allow: &str, host: &str, port: u16) -> Option<Scope> {
        let allow: Vec<_> = allow.split_whitespace().map(String::from).collect();
        Rules::new(network, &allow).unwrap().grant(&Destination::new(host, port).unwrap())
    }

    #[test]
    fn a_rule_grants_what_it_names_and_no_more() {
        for (allow, host, port, expected) in [
            ("", "ok.test", 80, None),
            ("ok.test", "OK.test.", 22, Some(Scope::Private)),
            ("ok.test", "ok.test.no.test", 80, None),
            ("ok.test", "a.ok.test", 80, None),
            ("ok.test:443", "ok.test", 80, None),
            ("*.ok.test", "a.b.ok.test", 80, Some(Scope::Public)),
            ("*.ok.test", "ok.test", 80, None),
            ("*.ok.test", "notok.test", 80, None),
            ("bücher.test", "xn--bcher-kva.test", 80, Some(Scope::Private)),
            ("10.0.0.1", "0xa000001", 80, Some(Scope::Local)),
            ("fd00::1", "[fd00:0::1]", 80, Some(Scope::Local)),
            ("[fd00::1]:81", "[fd00::1]", 80, None),
            ("host.runyard.internal:81", HOST_ALIAS, 81, Some(Scope::Loopback)),
            ("host.runyard.internal:81", HOST_ALIAS, 82, None),
            ("host.runyard.internal:81", "127.0.0.1", 81, None),
            ("*.internal", HOST_ALIAS, 81, None),
        ] {
            assert_eq!(grant(Network::Packages, allow, host, port), expected, "{allow} {host}");
        }
    }

    #[test]
    fn public_never_grants_the_loopback() {
        assert_eq!(grant(Network::Public, "", "any.test", 80), Some(Scope::Public));
        for host in ["localhost", "a.localhost", "2130706433", "0", "[::ffff:7f00:1]", HOST_ALIAS] {
            assert_eq!(grant(Network::Public, "", host, 80), None, "{host}");
        }
    }

    #[test]
    fn malformed_rules_are_refused() {
        let rules = "|*|*.|a.*.test|https://ok.test|ok.test/path|ok.test:0|ok.test:65536|a b|a..b|\
                     *.10.0.0.1|10.0.0.0/8|localhost:80|127.0.0.1|::1|host.runyard.internal";
        for text in rules.split('|') {
            assert!(Rule::parse(text).is_err(), "{text}");
        }
    }
}
