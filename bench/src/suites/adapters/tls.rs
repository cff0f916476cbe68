//! Bulk transfer between two rustls connections in memory, with and without chasse.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustls::crypto::{CryptoProvider, aws_lc_rs, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{
    CipherSuite, ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig,
    ServerConnection,
};

use crate::environment::output_of;
use crate::field::Entrant;
use crate::results::Role;
use crate::session::Session;
use crate::timing::ns_each;

const TLS12: CipherSuite = CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256;
const TLS13: CipherSuite = CipherSuite::TLS13_CHACHA20_POLY1305_SHA256;
const FULL_RECORD: usize = 16_384;

// rustls deprecates its ring provider, which many programs still use.
#[allow(deprecated)]
pub fn run(session: &mut Session) -> Result<()> {
    let loads = session.sizes_within(1..=FULL_RECORD, [64, 256, 1420, FULL_RECORD]);
    for (version, suite) in [(3, TLS13), (2, TLS12)] {
        for (half, verb) in ["send", "receive"].into_iter().enumerate() {
            let (id, title) = (
                format!("tls1{version}-{verb}"),
                format!("TLS 1.{version} {verb}"),
            );
            session.measure(&id, &title, &loads, |load| {
                let accelerated = chasse_rustls::accelerate(aws_lc_rs::default_provider());
                let providers = [
                    ("chasse", Role::Ours, accelerated),
                    ("aws-lc-rs", Role::Peer, aws_lc_rs::default_provider()),
                    ("ring", Role::Peer, ring::default_provider()),
                ];
                let (identity, mut entrants) = (self_signed_identity()?, Vec::new());
                // Enough records that reading the time adds little.
                let (len, records) = (load.longest(), (FULL_RECORD / load.longest()).clamp(2, 32));
                for (name, role, provider) in providers {
                    let (client, server) = connect(provider, suite, &identity);
                    let negotiated = server.negotiated_cipher_suite().unwrap();
                    ensure!(chasse_rustls::is_accelerated(negotiated) == (role == Role::Ours));
                    let mut lap = transfer(server, client, len, records);
                    let job = move |calls| {
                        Ok((0..calls).map(|_| lap()[half]).sum::<f32>() / calls as f32)
                    };
                    entrants.push(Entrant::self_timed(name, role, job).of_messages(records));
                }
                Ok(entrants)
            })?;
        }
    }
    Ok(())
}

/// A key and its certificate, in PEM.
fn self_signed_identity() -> Result<String> {
    let arguments = "req -x509 -newkey ed25519 -noenc -keyout - -subj /CN=localhost \
        -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";
    output_of(Command::new("openssl").args(arguments.split(' ')))
}

/// A client and a server that have agreed on `suite`.
fn connect(
    mut provider: CryptoProvider,
    suite: CipherSuite,
    pem: &str,
) -> (Connection, Connection) {
    provider
        .cipher_suites
        .retain(|offered| offered.suite() == suite);
    let provider = Arc::new(provider);
    let certificate = CertificateDer::from_pem_slice(pem.as_bytes()).unwrap();
    let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).unwrap();
    let mut roots = RootCertStore::empty();
    roots.add(certificate.clone()).unwrap();

    let client = ClientConfig::builder_with_provider(Arc::clone(&provider))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let server = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)
        .unwrap();
    let name = "localhost".try_into().unwrap();
    let mut client = Connection::from(ClientConnection::new(Arc::new(client), name).unwrap());
    let mut server = Connection::from(ServerConnection::new(Arc::new(server)).unwrap());

    while client.wants_write() || server.wants_write() {
        let mut wire = Vec::new();
        flush(&mut client, &mut wire);
        receive(&mut server, &wire, &mut []);
        wire.clear();
        flush(&mut server, &mut wire);
        receive(&mut client, &wire, &mut []);
    }
    assert!(!client.is_handshaking() && !server.is_handshaking());
    (client, server)
}

/// Each call moves some records, and returns the nanoseconds of sending and of receiving them.
fn transfer(
    mut sender: Connection,
    mut receiver: Connection,
    len: usize,
    records: usize,
) -> impl FnMut() -> [f32; 2] {
    let text: Vec<_> = (0..records * len).map(|i| (i % 251) as u8).collect();
    let (mut wire, mut received) = (Vec::new(), vec![0; text.len()]);
    move || {
        wire.clear();
        received.fill(0);
        let sending = ns_each(1, || {
            for record in text.chunks(len) {
                sender.writer().write_all(record).unwrap();
                flush(&mut sender, &mut wire);
            }
        });
        let receiving = ns_each(1, || receive(&mut receiver, &wire, &mut received));
        assert!(received == text);
        [sending, receiving]
    }
}

fn flush(sender: &mut Connection, wire: &mut Vec<u8>) {
    while sender.wants_write() {
        sender.write_tls(wire).unwrap();
    }
}

fn receive(receiver: &mut Connection, mut wire: &[u8], mut text: &mut [u8]) {
    while !wire.is_empty() {
        receiver.read_tls(&mut wire).unwrap();
        let len = receiver
            .process_new_packets()
            .unwrap()
            .plaintext_bytes_to_read();
        let ready = text.split_off_mut(..len).unwrap();
        receiver.reader().read_exact(ready).unwrap();
    }
}
