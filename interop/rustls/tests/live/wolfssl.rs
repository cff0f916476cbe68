//! The 2013 draft suites against wolfSSL.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use chasse_rustls::draft;
use rustls::Error;
use rustls::crypto::cipher::UnsupportedOperationError;

use crate::damage::Damage;
use crate::link::{Link, digits};
use crate::peer::Peer;
use crate::setup::{ECDSA, ROLES, RSA, Role, run, scratch_file};

static ECHO_PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/wolfssl_echo.c");
    let program = scratch_file("wolfssl_echo").unwrap();
    run(Command::new("cc")
        .args(["-Wall", "-Wextra", "-Werror", source, "-lwolfssl", "-o"])
        .arg(&program));
    program
});

/// A new connection for each draft suite in each role.
fn connections() -> impl Iterator<Item = (Link, Peer)> {
    let suites = [
        (draft::ECDHE_RSA, "ECDHE-RSA-CHACHA20-POLY1305-OLD", &RSA),
        (
            draft::ECDHE_ECDSA,
            "ECDHE-ECDSA-CHACHA20-POLY1305-OLD",
            &ECDSA,
        ),
    ];
    suites.into_iter().flat_map(|(suite, name, identity)| {
        ROLES.into_iter().map(move |role| {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
            let ours = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
            let (theirs, _) = listener.accept().unwrap();
            let their_role = match role {
                Role::Client => "server",
                Role::Server => "client",
            };
            let peer = Peer::start(
                Command::new(&*ECHO_PROGRAM)
                    .args([their_role, name])
                    .args([&identity.certificate, &identity.key])
                    .stdin(OwnedFd::from(theirs)),
            );
            (Link::establish(role, suite, identity, ours), peer)
        })
    })
}

#[test]
fn data_flows_both_ways() {
    for (mut link, mut peer) in connections() {
        // Enough records for the sequence number to reach its second byte.
        for len in (1..=300).chain([1371, 16_384, 16_385, 60_000]) {
            let text = digits(len);
            link.send(&text);
            link.assert_receives(&text);
        }
        link.tls.send_close_notify();
        link.flush();
        peer.assert_prints("alert number 0\n");
    }
}

#[test]
fn a_damaged_record_ends_the_connection_with_the_right_alert() {
    for damage in Damage::ALL {
        for (mut link, mut peer) in connections() {
            link.send(&digits(100));
            damage.assert_ends_connection(&mut link, &mut peer);
        }
    }
}

#[test]
fn secrets_cannot_be_extracted() {
    for (link, _peer) in connections() {
        let refusal = link.tls.dangerous_extract_secrets().err();
        assert_eq!(refusal, Some(Error::from(UnsupportedOperationError)));
    }
}
