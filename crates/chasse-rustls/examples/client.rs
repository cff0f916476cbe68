//! An HTTPS client that prints a server's front page.
//!
//! docs/rustls.md shows how to run it against the example server.

use std::env;
use std::error::Error;
use std::io::{self, Write};
use std::net::TcpStream;
use std::process::ExitCode;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [roots_file, host, port] => fetch(roots_file, host, port, false),
        [roots_file, host, port, flag] if flag == "--chacha-only" => {
            fetch(roots_file, host, port, true)
        }
        _ => {
            eprintln!("usage: client TRUSTED_CERTIFICATES.pem HOST PORT [--chacha-only]");
            return ExitCode::from(2);
        }
    };
    outcome.map_or_else(
        |error| {
            eprintln!("client: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn fetch(
    roots_file: &str,
    host: &str,
    port: &str,
    chacha_only: bool,
) -> Result<(), Box<dyn Error>> {
    let port: u16 = port.parse().map_err(|_| format!("{port} is not a port"))?;
    let mut roots = RootCertStore::empty();
    let in_roots_file = |error| format!("{roots_file}: {error}");
    for certificate in CertificateDer::pem_file_iter(roots_file).map_err(in_roots_file)? {
        roots.add(certificate.map_err(in_roots_file)?)?;
    }
    if roots.is_empty() {
        return Err(format!("{roots_file} holds no certificate").into());
    }

    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds quickly"
    )]
    let mut provider = chasse_rustls::accelerate(rustls::crypto::ring::default_provider());
    if chacha_only {
        let suites = &mut provider.cipher_suites;
        suites.retain(|&suite| chasse_rustls::is_accelerated(suite));
    }
    let config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();

    let name = ServerName::try_from(host.to_owned())?;
    let connection = ClientConnection::new(Arc::new(config), name)?;
    let socket = TcpStream::connect((host, port))
        .map_err(|error| format!("cannot connect to {host} port {port}: {error}"))?;
    let mut stream = StreamOwned::new(connection, socket);
    stream.write_all(format!("GET / HTTP/1.0\r\nHost: {host}\r\n\r\n").as_bytes())?;
    io::copy(&mut stream, &mut io::stdout())?;
    Ok(())
}
