//! Just enough of a server's transport layer (RFC 4253) to agree on keys with OpenSSH.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use chasse_packet::ssh::{self, Receiver, Sender, Sequence};
use ring::agreement::{self, EphemeralPrivateKey, UnparsedPublicKey, X25519};
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use ring::signature::{Ed25519KeyPair, KeyPair};

use super::wire::{first_string, mpint, string};
use crate::buffer_around;

pub const CIPHER: &str = "chacha20-poly1305@openssh.com";
const VERSION: &str = "SSH-2.0-chasse_test";

const KEXINIT: u8 = 20;
const NEWKEYS: u8 = 21;
const ECDH_INIT: u8 = 30;
const ECDH_REPLY: u8 = 31;
const WINDOW_ADJUST: u8 = 93;

/// Each side sends KEXINIT, its ECDH message and NEWKEYS in the clear.
const CLEAR_PACKETS: u32 = 3;

pub struct Transport {
    socket: BufReader<TcpStream>,
    client_version: String,
    sequence: Sequence,
    session_id: Option<Vec<u8>>,
    halves: Option<(Sender, Receiver)>,
}

impl Transport {
    /// `Sequence::Reset` asks for strict key exchange.
    pub fn accept(mut socket: TcpStream, sequence: Sequence) -> Self {
        write!(socket, "{VERSION}\r\n").unwrap();
        let (mut socket, mut line) = (BufReader::new(socket), String::new());
        socket.read_line(&mut line).unwrap();
        let client_version = line.trim_end().to_owned();
        let mut transport = Self {
            socket,
            client_version,
            sequence,
            session_id: None,
            halves: None,
        };
        transport.exchange_keys();
        transport
    }

    /// Sends a message, and returns it.
    pub fn send(&mut self, kind: u8, fields: &[&[u8]]) -> Vec<u8> {
        let message = [&[kind], &fields.concat()[..]].concat();
        let packet = if let Some((sender, _)) = &mut self.halves {
            let mut buffer = buffer_around(&message, ssh::HEADER_LEN, ssh::MAX_TRAILER_LEN);
            sender.seal(&mut buffer, message.len()).unwrap().to_vec()
        } else {
            let padding_len = 16 - (ssh::HEADER_LEN + message.len()) % 8;
            string([&[padding_len as u8], &message[..], &vec![0; padding_len]].concat())
        };
        self.socket.get_mut().write_all(&packet).unwrap();
        message
    }

    /// The fields of the next message, which must be of this kind.
    #[track_caller]
    pub fn expect(&mut self, kind: u8) -> Vec<u8> {
        loop {
            let message = self.receive();
            // The tests send less than the client's first window.
            if message[0] != WINDOW_ADJUST {
                assert_eq!(
                    message[0],
                    kind,
                    "{:.200}",
                    message.escape_ascii().to_string()
                );
                return message[1..].to_vec();
            }
        }
    }

    fn receive(&mut self) -> Vec<u8> {
        let mut length = [0; ssh::LENGTH_LEN];
        self.socket.read_exact(&mut length).unwrap();
        let mut packet = length.to_vec();
        let len = match &mut self.halves {
            Some((_, receiver)) => receiver.packet_len(&length).unwrap(),
            None => ssh::LENGTH_LEN + u32::from_be_bytes(length) as usize,
        };
        packet.resize(len, 0);
        self.socket
            .read_exact(&mut packet[ssh::LENGTH_LEN..])
            .unwrap();
        match &mut self.halves {
            Some((_, receiver)) => receiver.open(&mut packet).unwrap().payload.to_vec(),
            None => packet[ssh::HEADER_LEN..len - usize::from(packet[ssh::LENGTH_LEN])].to_vec(),
        }
    }

    /// curve25519-sha256 (RFC 8731), for the first keys or for new ones.
    pub fn exchange_keys(&mut self) {
        let our_offer = self.send(KEXINIT, &[&self.offer()]);
        let their_offer = [vec![KEXINIT], self.expect(KEXINIT)].concat();
        let their_share = first_string(&self.expect(ECDH_INIT)).to_vec();

        let private = EphemeralPrivateKey::generate(&X25519, &SystemRandom::new()).unwrap();
        let our_share = string(private.compute_public_key().unwrap());
        let public = UnparsedPublicKey::new(&X25519, &their_share);
        let secret = agreement::agree_ephemeral(private, &public, mpint).unwrap();

        let host = Ed25519KeyPair::from_seed_unchecked(&[1; 32]).unwrap();
        let tagged = |blob: &[u8]| string([string("ssh-ed25519"), string(blob)].concat());
        let host_key = tagged(host.public_key().as_ref());
        let hash = sha256(&[
            &string(&self.client_version),
            &string(VERSION),
            &string(their_offer),
            &string(our_offer),
            &host_key,
            &string(&their_share),
            &our_share,
            &secret,
        ]);
        self.send(
            ECDH_REPLY,
            &[&host_key, &our_share, &tagged(host.sign(&hash).as_ref())],
        );
        self.send(NEWKEYS, &[]);
        self.expect(NEWKEYS);

        let session_id = self.session_id.get_or_insert(hash.clone());
        let [receiving_key, sending_key] = [b"C", b"D"].map(|letter| {
            let first = sha256(&[&secret, &hash, letter, session_id]);
            let second = sha256(&[&secret, &hash, &first]);
            [first, second].concat().try_into().unwrap()
        });
        self.install(&sending_key, &receiving_key);
    }

    fn install(&mut self, sending_key: &[u8; ssh::KEY_LEN], receiving_key: &[u8; ssh::KEY_LEN]) {
        if let Some((sender, receiver)) = &mut self.halves {
            sender.rekey(sending_key, self.sequence).unwrap();
            receiver.rekey(receiving_key, self.sequence).unwrap();
        } else {
            let first = if self.sequence == Sequence::Reset {
                0
            } else {
                CLEAR_PACKETS
            };
            self.halves = Some((
                Sender::new(sending_key, first),
                Receiver::new(receiving_key, first),
            ));
        }
    }

    fn offer(&self) -> Vec<u8> {
        let exchanges = match self.sequence {
            Sequence::Reset => "curve25519-sha256,kex-strict-s-v00@openssh.com",
            _ => "curve25519-sha256",
        };
        let (mac, compression, language) = ("hmac-sha2-256", "none", "");
        let each_way = [CIPHER, mac, compression, language].map(|name| string(name).repeat(2));
        let (cookie, no_guess_follows) = (vec![0; 16], vec![0; 5]);
        [
            cookie,
            string(exchanges),
            string("ssh-ed25519"),
            each_way.concat(),
            no_guess_follows,
        ]
        .concat()
    }
}

fn sha256(parts: &[&[u8]]) -> Vec<u8> {
    digest(&SHA256, &parts.concat()).as_ref().to_vec()
}
