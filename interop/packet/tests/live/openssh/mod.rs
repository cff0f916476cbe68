//! SSH against OpenSSH's client, which talks to an echo server made here.

mod transport;
mod wire;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use chasse_packet::ssh::Sequence;

use self::transport::{CIPHER, Transport};
use self::wire::{first_string, string, uint32};
use crate::pattern;
use crate::peer::{PATIENCE, Process};

const DISCONNECT: u8 = 1;
const SERVICE_REQUEST: u8 = 5;
const SERVICE_ACCEPT: u8 = 6;
const USERAUTH_REQUEST: u8 = 50;
const USERAUTH_SUCCESS: u8 = 52;
const CHANNEL_OPEN: u8 = 90;
const OPEN_CONFIRMATION: u8 = 91;
const CHANNEL_DATA: u8 = 94;
const CHANNEL_EOF: u8 = 96;
const CHANNEL_CLOSE: u8 = 97;
const CHANNEL_REQUEST: u8 = 98;
const CHANNEL_SUCCESS: u8 = 99;

const MAX_DATA_LEN: usize = 32_768;
const EXIT_STATUS: u8 = 42;
const KEYS: usize = 3;

#[test]
fn strict_key_exchange_resets_sequence_numbers() {
    echo_through_ssh(Sequence::Reset);
}

#[test]
fn plain_key_exchange_continues_them() {
    echo_through_ssh(Sequence::Continue);
}

fn echo_through_ssh(sequence: Sequence) {
    let (mut client, socket) = start_client();
    let (mut input, mut output) = (
        client.0.stdin.take().unwrap(),
        client.0.stdout.take().unwrap(),
    );
    let printed = thread::spawn(move || {
        let mut printed = Vec::new();
        output.read_to_end(&mut printed).map(|_| printed)
    });
    let mut server = Transport::accept(socket, sequence);
    let channel = open_session(&mut server);

    let mut typed = Vec::new();
    for _ in 0..KEYS {
        // Enough packets for the sequence number to reach its second byte.
        for text in (1..=300).chain([1420, 16_384, MAX_DATA_LEN]).map(pattern) {
            input.write_all(&text).unwrap();
            let mut received = Vec::new();
            while received.len() < text.len() {
                received.extend(first_string(&server.expect(CHANNEL_DATA)[channel.len()..]));
            }
            assert!(received == text, "{} bytes differ", text.len());
            server.send(CHANNEL_DATA, &[&channel, &string(received)]);
            typed.extend(text);
        }
        server.exchange_keys();
    }

    drop(input);
    server.expect(CHANNEL_EOF);
    let no_reply = [0];
    server.send(
        CHANNEL_REQUEST,
        &[
            &channel,
            &string("exit-status"),
            &no_reply,
            &uint32(EXIT_STATUS.into()),
        ],
    );
    server.send(CHANNEL_CLOSE, &[&channel]);
    server.expect(CHANNEL_CLOSE);
    server.expect(DISCONNECT);
    assert_eq!(client.0.wait().unwrap().code(), Some(EXIT_STATUS.into()));
    assert!(printed.join().unwrap().unwrap() == typed);
}

/// A client that reads none of the user's configuration or keys, and its connection.
fn start_client() -> (Process, TcpStream) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    let options = [
        "-oBatchMode=yes",
        "-oGlobalKnownHostsFile=/dev/null",
        "-oIdentityAgent=none",
        "-oIdentityFile=none",
        "-oLogLevel=error",
        "-oStrictHostKeyChecking=no",
        "-oUserKnownHostsFile=/dev/null",
    ];
    let mut client = Process::start(
        Command::new("ssh")
            .args(["-F", "none", "-T", "-c", CIPHER, "-p", &port])
            .args(options)
            .args(["test@127.0.0.1", "cat"]),
    );
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Ok((socket, _)) = listener.accept() {
            socket.set_nonblocking(false).unwrap();
            socket.set_nodelay(true).unwrap();
            socket.set_read_timeout(Some(PATIENCE)).unwrap();
            return (client, socket);
        }
        let is_running = client.0.try_wait().unwrap().is_none();
        assert!(
            is_running && Instant::now() < deadline,
            "ssh never connected"
        );
        thread::sleep(Duration::from_millis(5));
    }
}

/// Lets the client in and accepts its command. Returns its number for the channel.
fn open_session(server: &mut Transport) -> Vec<u8> {
    let service = server.expect(SERVICE_REQUEST);
    server.send(SERVICE_ACCEPT, &[&service]);
    assert_eq!(first_string(&server.expect(USERAUTH_REQUEST)), b"test");
    server.send(USERAUTH_SUCCESS, &[]);

    let request = server.expect(CHANNEL_OPEN);
    let channel = request.strip_prefix(&string("session")[..]).unwrap()[..4].to_vec();
    let window = uint32(1 << 30);
    server.send(
        OPEN_CONFIRMATION,
        &[&channel, &channel, &window, &uint32(MAX_DATA_LEN)],
    );
    assert!(server.expect(CHANNEL_REQUEST).ends_with(&string("cat")));
    server.send(CHANNEL_SUCCESS, &[&channel]);
    channel
}
