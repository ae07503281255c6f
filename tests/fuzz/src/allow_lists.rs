//! Allow-lists, and the destinations that runs ask for. Nothing is looked up or sent.

#[path = "../../../host/net/src/address.rs"]
mod address;
#[path = "../../../host/net/src/rules.rs"]
mod rules;

use address::Scope;
use rules::{Destination, Rules};

use runyard_contract::{Code, Network};

/// Reads the input as a rule, and on a second line a host to judge by it.
pub fn check(input: &[u8]) {
    let input = String::from_utf8_lossy(input);
    let (rule, host) = input.split_once('\n').unwrap_or((&input, &input));
    let rules = match Rules::new(Network::Packages, &[rule.into()]) {
        Ok(rules) => rules,
        Err(error) => return assert_eq!(error.code(), Code::InvalidInput),
    };
    let grant = |host: &str, port| rules.grant(&Destination::new(host, port)?);
    for loopback in ["localhost", "a.localhost", "127.0.0.1", "0.0.0.0", "[::1]"] {
        assert_eq!(grant(loopback, 80), None, "no rule names the host's loopback");
    }

    let Some(to) = Destination::new(host, 80) else { return };
    let spelled = to.host.to_string();
    assert_eq!(Destination::new(&spelled, 80).as_ref(), Some(&to), "a host has one spelling");
    match rules.grant(&to) {
        Some(Scope::Loopback) => {
            assert!(to.is_host_alias() && grant(host, 81).is_none(), "one port of the alias");
        }
        Some(_) if rule.starts_with("*.") => assert_eq!(rules.grant(&to), Some(Scope::Public)),
        Some(_) => assert_eq!(grant(&format!("below.{spelled}"), 80), None),
        // What a refusal tells the user to allow must then let the destination through.
        None => {
            let refusal = to.refusal(Network::Packages, None);
            if let Some((_, advised)) = refusal.split_once("to reach it, use `allow: [\"") {
                let advised = advised.trim_end_matches("\"]`");
                let rules = Rules::new(Network::Packages, &[advised.into()]).unwrap();
                assert!(rules.grant(&to).is_some(), "{refusal}");
            }
        }
    }
}
