//! Certificates, and rustls configurations that use them.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::{fs, io};

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};

pub static ECDSA: LazyLock<Identity> =
    LazyLock::new(|| Identity::new("ecdsa", &["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]));
pub static RSA: LazyLock<Identity> = LazyLock::new(|| Identity::new("rsa", &["rsa:2048"]));

/// The end of a connection that rustls plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Client,
    Server,
}

pub const ROLES: [Role; 2] = [Role::Client, Role::Server];

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds quickly"
)]
pub fn stock_provider() -> CryptoProvider {
    ring::default_provider()
}

/// Has every suite, so that the peer's choice is what narrows it down.
pub fn provider() -> CryptoProvider {
    crate::guide::for_old_peers(stock_provider())
}

/// A file in this crate's part of the build folder.
pub fn scratch_file(name: &str) -> io::Result<PathBuf> {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("interop-rustls");
    fs::create_dir_all(&folder)?;
    Ok(folder.join(name))
}

#[track_caller]
pub fn run(command: &mut Command) {
    let output = command.output();
    let output = output.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{complaint}");
}

/// A self-signed certificate for localhost, and its key.
pub struct Identity {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Identity {
    fn new(name: &str, key_type: &[&str]) -> Self {
        let certificate = scratch_file(&format!("{name}.pem")).unwrap();
        let key = certificate.with_extension("key");
        run(Command::new("openssl")
            .args(["req", "-x509", "-noenc", "-subj", "/CN=localhost"])
            .args(["-addext", "subjectAltName=DNS:localhost"])
            .args(["-addext", "basicConstraints=critical,CA:FALSE"])
            .arg("-newkey")
            .args(key_type)
            .arg("-out")
            .arg(&certificate)
            .arg("-keyout")
            .arg(&key));
        Self { certificate, key }
    }

    pub fn key_der(&self) -> PrivateKeyDer<'static> {
        PrivateKeyDer::from_pem_file(&self.key).unwrap()
    }

    pub fn certificate_der(&self) -> CertificateDer<'static> {
        CertificateDer::from_pem_file(&self.certificate).unwrap()
    }

    pub fn client_config(&self, provider: CryptoProvider) -> ClientConfig {
        let mut roots = RootCertStore::empty();
        roots.add(self.certificate_der()).unwrap();
        let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.enable_secret_extraction = true;
        config
    }

    pub fn server_config(&self, provider: CryptoProvider) -> ServerConfig {
        let mut config = ServerConfig::builder_with_provider(Arc::new(provider))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![self.certificate_der()], self.key_der())
            .unwrap();
        config.enable_secret_extraction = true;
        config
    }
}
