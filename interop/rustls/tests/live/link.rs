//! Our end of a TLS connection, with access to the raw records.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use rustls::{CipherSuite, ClientConnection, Connection, ServerConnection};

use crate::peer::PATIENCE;
use crate::setup::{Identity, Role, provider};

pub const HEADER_LEN: usize = 5;

/// Digits only, since OpenSSL's tools take some letters on their input as commands.
pub fn digits(len: usize) -> String {
    let counting = (len..).flat_map(|number| number.to_string().into_bytes());
    counting.take(len).map(char::from).collect()
}

pub fn read_record(source: &mut impl Read) -> Vec<u8> {
    let mut record = vec![0; HEADER_LEN];
    source.read_exact(&mut record).unwrap();
    let body_len = u16::from_be_bytes([record[3], record[4]]);
    record.resize(HEADER_LEN + usize::from(body_len), 0);
    source.read_exact(&mut record[HEADER_LEN..]).unwrap();
    record
}

pub struct Link {
    pub tls: Connection,
    pub socket: TcpStream,
}

impl Link {
    /// Completes a handshake, which must arrive at chasse's implementation of `suite`.
    pub fn establish(
        role: Role,
        suite: CipherSuite,
        identity: &Identity,
        mut socket: TcpStream,
    ) -> Self {
        eprintln!("{suite:?} as {role:?}");
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.set_write_timeout(Some(PATIENCE)).unwrap();
        socket.set_nodelay(true).unwrap();
        let mut tls: Connection = match role {
            Role::Client => {
                let config = Arc::new(identity.client_config(provider()));
                let name = "localhost".try_into().unwrap();
                ClientConnection::new(config, name).unwrap().into()
            }
            Role::Server => {
                let config = Arc::new(identity.server_config(provider()));
                ServerConnection::new(config).unwrap().into()
            }
        };
        tls.set_buffer_limit(None);
        while tls.is_handshaking() || tls.wants_write() {
            tls.complete_io(&mut socket).unwrap();
        }
        let negotiated = tls.negotiated_cipher_suite().unwrap();
        assert_eq!(negotiated.suite(), suite);
        assert!(chasse_rustls::is_accelerated(negotiated));
        Self { tls, socket }
    }

    pub fn send(&mut self, text: &str) {
        self.tls.writer().write_all(text.as_bytes()).unwrap();
        self.flush();
    }

    pub fn flush(&mut self) {
        while self.tls.wants_write() {
            self.tls.write_tls(&mut self.socket).unwrap();
        }
    }

    /// Gives `bytes` to rustls as if they had come from the socket, and sends any reply.
    pub fn deliver(&mut self, mut bytes: &[u8]) -> Result<(), rustls::Error> {
        while !bytes.is_empty() {
            self.tls.read_tls(&mut bytes).unwrap();
            let outcome = self.tls.process_new_packets();
            self.flush();
            outcome?;
        }
        Ok(())
    }

    pub fn deliver_next_record(&mut self) -> Result<(), rustls::Error> {
        let record = read_record(&mut self.socket);
        self.deliver(&record)
    }

    /// The plaintext that rustls has ready, and why there is no more.
    pub fn drain(&mut self) -> (String, io::Result<usize>) {
        let mut text = String::new();
        let end = self.tls.reader().read_to_string(&mut text);
        (text, end)
    }

    #[track_caller]
    pub fn assert_receives(&mut self, expected: &str) {
        let mut received = String::new();
        while received.len() < expected.len() {
            self.deliver_next_record().unwrap();
            let (text, end) = self.drain();
            assert_eq!(end.unwrap_err().kind(), ErrorKind::WouldBlock);
            received += &text;
        }
        assert!(received == expected, "{} bytes differ", expected.len());
    }
}
