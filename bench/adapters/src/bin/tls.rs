//! Bulk transfer between two rustls connections in memory, with and without chasse.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::Arc;

use adapter_speed::{Lap, Step, take_turns, time};
use rustls::crypto::{CryptoProvider, aws_lc_rs, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{
    CipherSuite, ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig,
    ServerConnection,
};

const SUITES: [(&str, CipherSuite); 2] = [
    ("1.3", CipherSuite::TLS13_CHACHA20_POLY1305_SHA256),
    (
        "1.2",
        CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,
    ),
];
/// A full record, and one that fits a TCP segment.
const RECORD_LENS: [usize; 2] = [16_384, 1371];
const RECORDS_PER_STEP: usize = 4;

// rustls deprecates its ring provider, which many programs still use.
#[allow(deprecated)]
fn main() {
    println!("chasse's back end: {}\n", chasse::Backend::detect().name());
    println!(
        "| TLS | Record | chasse, GB/s | aws-lc-rs, GB/s | × aws-lc-rs | sending | receiving | × ring |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for record_len in RECORD_LENS {
        for (version, suite) in SUITES {
            let providers = [
                (
                    chasse_rustls::accelerate(aws_lc_rs::default_provider()),
                    true,
                ),
                (aws_lc_rs::default_provider(), false),
                (ring::default_provider(), false),
            ];
            let [ours, aws, ring] = take_turns(providers.map(|(provider, is_ours)| {
                let (client, server) = connect(provider, suite);
                let negotiated = server.negotiated_cipher_suite().unwrap();
                assert_eq!(chasse_rustls::is_accelerated(negotiated), is_ours);
                transfer(server, client, record_len)
            }));
            let both = |lap: Lap| lap[0] + lap[1];
            let gigabytes = (RECORDS_PER_STEP * record_len) as f64 / 1e9;
            println!(
                "| {version} | {record_len} | {:.2} | {:.2} | {:.2} | {:.2} | {:.2} | {:.2} |",
                gigabytes / ours.seconds(both),
                gigabytes / aws.seconds(both),
                aws.time_relative_to(&ours, both),
                aws.time_relative_to(&ours, |lap| lap[0]),
                aws.time_relative_to(&ours, |lap| lap[1]),
                ring.time_relative_to(&ours, both),
            );
        }
    }
}

fn self_signed_identity() -> (CertificateDer<'static>, PrivateKeyDer<'static>) {
    let arguments = "req -x509 -newkey ed25519 -noenc -keyout - -subj /CN=localhost \
        -addext subjectAltName=DNS:localhost -addext basicConstraints=critical,CA:FALSE";
    let output = Command::new("openssl").args(arguments.split(' ')).output();
    let output = output.expect("the openssl program is needed, to make a certificate");
    assert!(output.status.success(), "{output:?}");
    (
        CertificateDer::from_pem_slice(&output.stdout).unwrap(),
        PrivateKeyDer::from_pem_slice(&output.stdout).unwrap(),
    )
}

/// A client and a server that have agreed on `suite`.
fn connect(mut provider: CryptoProvider, suite: CipherSuite) -> (Connection, Connection) {
    provider
        .cipher_suites
        .retain(|offered| offered.suite() == suite);
    let provider = Arc::new(provider);
    let (certificate, key) = self_signed_identity();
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

fn transfer(mut sender: Connection, mut receiver: Connection, record_len: usize) -> Step {
    let text: Vec<_> = (0..RECORDS_PER_STEP * record_len)
        .map(|i| (i % 251) as u8)
        .collect();
    let (mut wire, mut received) = (Vec::new(), vec![0; text.len()]);
    Box::new(move || {
        wire.clear();
        received.fill(0);
        let sending = time(|| {
            for record in text.chunks(record_len) {
                sender.writer().write_all(record).unwrap();
                flush(&mut sender, &mut wire);
            }
        });
        let receiving = time(|| receive(&mut receiver, &wire, &mut received));
        assert!(received == text);
        [sending, receiving]
    })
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
