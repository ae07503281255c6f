//! The network policies, enforced in the host by a proxy and an index gateway.
//!
//! A jail blocks every connection but those to its [`Door`], where an HTTP proxy listens. Requests
//! for the gateway's name go to the user's package index, and the others are judged by the
//! [`Policy`].

mod address;
mod door;
mod expose;
mod index;
mod listen;
mod notices;
mod proxy;
mod reply;
mod rules;
mod upstream;
mod user;

use std::{path::PathBuf, sync::Arc};

pub(crate) use door::Door;
pub(crate) use expose::Exposure;
pub(crate) use index::IndexFile;

use self::{
    index::{Index, PipConfig},
    rules::Rules,
    upstream::Upstream,
    user::User,
};
use crate::{
    Network, Options, Result,
    state::{Home, Trust},
    system::Environment,
    view::Layout,
};

/// The variables by which users name the certificate authorities that they trust.
const BUNDLE_VARIABLES: &[&str] = &[
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
];

/// What one open sandbox may reach, with the user's index and proxy settings.
pub(crate) struct Policy {
    rules: Rules,
    upstream: Upstream,
    /// Faulty settings fail installs alone, and never fall back to an index that was not meant.
    index: Result<Index>,
    bundles: Vec<(&'static str, PathBuf)>,
    trust: Trust,
    ignored: Vec<String>,
}

impl Policy {
    /// Checks the network options and reads the user's settings. Blocks, and makes no request.
    pub fn new(options: &Options, home: &Home, trust: &Trust) -> Result<Arc<Self>> {
        let network = options.network.unwrap_or_default();
        let rules = Rules::new(network, options.allow.as_deref().unwrap_or_default())?;
        let user = User::new(trust);
        let pip = PipConfig::load(&user);
        let upstream = Upstream::new(&user, pip.as_ref().ok().and_then(|pip| pip.get("proxy")));
        let offline = network == Network::None;
        let index = pip.and_then(|pip| Index::new(&user, &pip, &upstream, home, offline));
        let bundles = BUNDLE_VARIABLES
            .iter()
            .filter(|_| rules.reach_past_the_index())
            .filter_map(|&name| Some((name, user.trusted(user.variable(name)?.as_ref())?)))
            .filter(|(_, file)| file.is_file())
            .map(|(name, file)| (name, file.path().into()))
            .collect();
        let (trust, ignored) = (trust.clone(), user.into_ignored());
        Ok(Arc::new(Self { rules, upstream, index, bundles, trust, ignored }))
    }

    /// A notice for each of the user's settings that lies where a sandbox can write.
    pub fn ignored_settings(&self) -> &[String] {
        &self.ignored
    }

    /// Adds what clients need to a layout, such as the user's certificates. Blocks.
    pub fn lay_out(&self, layout: &mut Layout, env: &mut Environment) -> Result<()> {
        for (name, path) in &self.bundles {
            layout.show(path, &self.trust)?;
            env.insert(name.into(), path.into());
        }
        Ok(())
    }

    /// A name for what installs can get. It differs between indexes, between credentials, and after
    /// a local folder of packages has changed. It reveals none of them. Blocks.
    pub fn index_fingerprint(&self) -> String {
        self.index.as_ref().map_or_else(|_| "unusable".into(), Index::fingerprint)
    }

    /// The files of a project on the user's indexes and find-links, fetched by the host.
    pub async fn project_files(&self, project: &str) -> Result<Vec<IndexFile>> {
        self.index()?.project_files(project).await
    }

    /// Downloads one of them, and checks its hash.
    pub async fn download(&self, file: &IndexFile) -> Result<Vec<u8>> {
        self.index()?.download(file).await
    }

    fn index(&self) -> Result<&Index> {
        self.index.as_ref().map_err(Clone::clone)
    }
}
