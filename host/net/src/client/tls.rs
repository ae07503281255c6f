//! The client's side of TLS, with the authorities that the user trusts.

use std::{io, path::PathBuf, sync::Arc};

use runyard_state::{Trust, blocking};
use rustls::{
    ClientConfig, RootCertStore,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, ServerName, pem::PemObject},
};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use url::Host;

use crate::{
    failure::{Failure, Fault},
    proxy::Duplex,
    rules::Destination,
};

pub(super) struct Tls {
    trust: Trust,
    bundles: Vec<PathBuf>,
    /// Loading certificates is slow, so it waits for the first request that needs them.
    connector: OnceCell<TlsConnector>,
}

impl Tls {
    pub fn new(trust: Trust, bundles: Vec<PathBuf>) -> Self {
        Self { trust, bundles, connector: OnceCell::new() }
    }

    pub async fn secure(
        &self,
        stream: Box<dyn Duplex>,
        to: &Destination,
    ) -> Result<Box<dyn Duplex>, Failure> {
        let name = match &to.host {
            Host::Domain(name) => ServerName::try_from(name.clone())
                .map_err(|error| Failure::unreached(Fault::InvalidUrl, to, error))?,
            Host::Ipv4(address) => (*address).into(),
            Host::Ipv6(address) => (*address).into(),
        };
        let connector = self.connector.get_or_try_init(|| {
            let (trust, bundles) = (self.trust.clone(), self.bundles.clone());
            blocking(move || connector(authorities(&trust, &bundles)))
        });
        let connector = connector.await.map_err(|it| Failure::unreached(Fault::Tls, to, it))?;
        let secured = connector.connect(name, stream).await;
        Ok(Box::new(secured.map_err(|error| failed_handshake(to, &error))?))
    }
}

/// The system's authorities and those of the user's bundles. Blocks.
fn authorities(trust: &Trust, bundles: &[PathBuf]) -> RootCertStore {
    let parse = |pem: Vec<u8>| CertificateDer::pem_slice_iter(&pem).flatten().collect::<Vec<_>>();
    let system = trust.certificates_in_place_of_variables();
    let system = system.map_or_else(|| rustls_native_certs::load_native_certs().certs, parse);
    let own = bundles.iter().filter_map(|path| trust.trusted(path).ok()?.read().ok());
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(system.into_iter().chain(own.flat_map(parse)));
    roots
}

fn connector(roots: RootCertStore) -> runyard_contract::Result<TlsConnector> {
    // An embedder may have chosen a provider already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
    let ring = || Arc::new(rustls::crypto::ring::default_provider());
    let provider = CryptoProvider::get_default().map_or_else(ring, Arc::clone);
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| runyard_contract::Error::invalid(error.to_string()))?
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

fn failed_handshake(to: &Destination, error: &io::Error) -> Failure {
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(_)) => {
            let advice = "To trust another authority, name its file in CURL_CA_BUNDLE on the host";
            Failure::unreached(Fault::Certificate, to, format!("{error}. {advice}"))
        }
        _ => Failure::unreached(Fault::Tls, to, format!("TLS failed: {error}")),
    }
}
