//! The proxy through which the user's own traffic goes.

use hyper::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use super::user::User;

/// The user's proxy settings. Each is empty if unset.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Upstream {
    pub http: String,
    pub https: String,
    pub bypass: String,
}

impl Upstream {
    /// The proxy variables, read as curl does, with `fallback` where they name none.
    pub fn new(user: &User, fallback: Option<&str>) -> Self {
        let variable = |name: &str| user.variable(name).or(user.variable(&name.to_uppercase()));
        let proxy = |name| variable(name).or(variable("all_proxy")).or(fallback).unwrap_or("");
        Self {
            http: proxy("http_proxy").into(),
            https: proxy("https_proxy").into(),
            bypass: variable("no_proxy").unwrap_or("").into(),
        }
    }

    /// The same settings with one proxy for everything.
    pub fn through(&self, proxy: &str) -> Self {
        Self { http: proxy.into(), https: proxy.into(), bypass: self.bypass.clone() }
    }

    /// The proxy for a host under `scheme`, if there is one.
    pub fn route(&self, scheme: &str, host: &str) -> Option<Intercept> {
        let target = Uri::builder().scheme(scheme).authority(host).path_and_query("/").build();
        let matcher = Matcher::builder().http(&self.http).https(&self.https).no(&self.bypass);
        // The matcher applies `*` to names, but not to addresses.
        let bypass_all = self.bypass.split(',').any(|entry| entry.trim() == "*");
        matcher.build().intercept(&target.ok()?).filter(|_| !bypass_all)
    }
}
