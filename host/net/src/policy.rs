//! What one open sandbox may reach.

use std::{path::PathBuf, sync::Arc};

use runyard_contract::{Network, Result};
use runyard_state::State;

use super::{
    gate::Gate,
    index::{Index, IndexFile, PipConfig},
    rules::Rules,
    upstream::Upstream,
    user::User,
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
pub struct Policy {
    pub(super) rules: Rules,
    pub(super) upstream: Upstream,
    pub(super) gate: Arc<dyn Gate>,
    /// Faulty settings fail installs alone, and never fall back to an index that was not meant.
    index: Result<Index>,
    bundles: Vec<(&'static str, PathBuf)>,
    ignored: Vec<String>,
}

impl Policy {
    /// Checks the network options and reads the user's settings. Blocks, and makes no request.
    pub fn new(
        network: Network,
        allow: &[String],
        state: &State,
        gate: Arc<dyn Gate>,
    ) -> Result<Arc<Self>> {
        let rules = Rules::new(network, allow)?;
        let user = User::new(state.trust());
        let pip = PipConfig::load(&user);
        let upstream = Upstream::new(&user, pip.as_ref().ok().and_then(|pip| pip.get("proxy")));
        let offline = network == Network::None;
        let index = pip.and_then(|pip| Index::new(&user, &pip, &upstream, state.home(), offline));
        let bundles = BUNDLE_VARIABLES
            .iter()
            .filter(|_| rules.reach_past_the_index())
            .filter_map(|&name| Some((name, user.trusted(user.variable(name)?.as_ref())?)))
            .filter(|(_, file)| file.is_file())
            .map(|(name, file)| (name, file.path().into()))
            .collect();
        Ok(Arc::new(Self { rules, upstream, index, bundles, gate, ignored: user.into_ignored()? }))
    }

    /// A notice for each of the user's settings that lies where a sandbox can write.
    pub fn ignored_settings(&self) -> &[String] {
        &self.ignored
    }

    /// The user's certificate files that clients need, each with the variable that names it.
    pub fn certificate_bundles(&self) -> &[(&'static str, PathBuf)] {
        &self.bundles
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

    pub(super) fn index(&self) -> Result<&Index> {
        self.index.as_ref().map_err(Clone::clone)
    }
}
