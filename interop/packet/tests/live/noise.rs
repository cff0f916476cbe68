//! The resolver against snow's default one.

use chasse_packet::noise::Resolver;
use snow::error::StateProblem;
use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver, FallbackResolver};
use snow::types::{Cipher, Dh, Hash, Random};
use snow::{Builder, Error, HandshakeState};

use crate::pattern;

const CIPHERS: [&str; 2] = ["ChaChaPoly", "XChaChaPoly"];
const MAX_MESSAGE_LEN: usize = 65_535;

/// The default resolver without its ciphers, so that nothing can fall back to them.
struct AllButCiphers;

impl CryptoResolver for AllButCiphers {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        DefaultResolver.resolve_rng()
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn Dh>> {
        DefaultResolver.resolve_dh(choice)
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, _: &CipherChoice) -> Option<Box<dyn Cipher>> {
        None
    }
}

pub fn builder_on_chasse(protocol: &str) -> Builder<'static> {
    let resolver = FallbackResolver::new(Box::new(Resolver), Box::new(AllButCiphers));
    Builder::with_resolver(protocol.parse().unwrap(), Box::new(resolver))
}

/// Our side and snow's after a handshake, for each cipher and each role.
fn handshakes() -> impl Iterator<Item = [HandshakeState; 2]> {
    let cases = CIPHERS
        .into_iter()
        .flat_map(|cipher| [(cipher, 0), (cipher, 1)]);
    cases.map(|(cipher, initiator)| {
        let protocol = format!("Noise_XX_25519_{cipher}_BLAKE2s");
        let mut sides = [0, 1].map(|side| {
            let builder = match side {
                0 => builder_on_chasse(&protocol),
                _ => Builder::with_resolver(protocol.parse().unwrap(), Box::new(DefaultResolver)),
            };
            let key = [side as u8 + 1; 32];
            let builder = builder.local_private_key(&key).unwrap();
            if side == initiator {
                builder.build_initiator()
            } else {
                builder.build_responder()
            }
            .unwrap()
        });
        for writer in [initiator, 1 - initiator, initiator] {
            let (mut message, mut payload) = ([0; 200], [0; 200]);
            let len = sides[writer].write_message(b"hello", &mut message).unwrap();
            let len = sides[1 - writer]
                .read_message(&message[..len], &mut payload)
                .unwrap();
            assert_eq!(&payload[..len], b"hello");
        }
        sides
    })
}

#[test]
fn messages_flow_both_ways_before_and_after_rekeying() {
    for sides in handshakes() {
        let mut sides = sides.map(|side| side.into_transport_mode().unwrap());
        for len in [0, 1, 63, 64, 65, 1420, MAX_MESSAGE_LEN - 16] {
            for (writer, reader) in [(0, 1), (1, 0)] {
                let (mut message, mut payload) = (vec![0; len + 16], vec![0; len]);
                assert_eq!(
                    sides[writer].write_message(&pattern(len), &mut message),
                    Ok(len + 16)
                );
                assert_eq!(sides[reader].read_message(&message, &mut payload), Ok(len));
                assert!(payload == pattern(len));
                if len % 2 == 1 {
                    sides[writer].rekey_outgoing();
                    sides[reader].rekey_incoming();
                }
            }
        }
    }
}

#[test]
fn a_damaged_message_shows_no_plaintext_and_uses_no_nonce() {
    for sides in handshakes() {
        let [mut ours, mut snows] = sides.map(|side| side.into_transport_mode().unwrap());
        let (mut message, mut payload) = ([0; 21], [0; 5]);
        snows.write_message(b"hello", &mut message).unwrap();
        for byte in 0..message.len() {
            let mut damaged = message;
            damaged[byte] ^= 1;
            assert_eq!(
                ours.read_message(&damaged, &mut payload),
                Err(Error::Decrypt)
            );
            assert_eq!(
                ours.read_message(&message[..byte], &mut payload),
                Err(Error::Decrypt)
            );
            assert_eq!(payload, [0; 5]);
        }
        assert_eq!(ours.read_message(&message, &mut payload), Ok(5));
    }
}

#[test]
fn the_reserved_nonce_and_oversized_messages_are_refused_before_any_output() {
    for sides in handshakes() {
        let [ours, snows] = sides.map(|side| side.into_stateless_transport_mode().unwrap());
        let exhausted = Err(Error::State(StateProblem::Exhausted));
        let mut output = vec![7; 2 * MAX_MESSAGE_LEN];
        assert_eq!(
            ours.write_message(u64::MAX, b"hello", &mut output),
            exhausted
        );
        assert_eq!(
            ours.read_message(u64::MAX, &[0; 21], &mut output),
            exhausted
        );
        let oversized = pattern(MAX_MESSAGE_LEN - 15);
        assert_eq!(
            ours.write_message(0, &oversized, &mut output),
            Err(Error::Input)
        );
        assert!(output.iter().all(|&byte| byte == 7));

        let len = ours
            .write_message(u64::MAX - 1, b"hello", &mut output)
            .unwrap();
        assert_eq!(
            snows.read_message(u64::MAX - 1, &output[..len], &mut [0; 5]),
            Ok(5)
        );
    }
}

#[test]
fn the_ciphers_equal_snows() {
    for name in CIPHERS {
        let resolvers: [&dyn CryptoResolver; 2] = [&Resolver, &DefaultResolver];
        let ciphers = resolvers.map(|resolver| {
            let mut cipher = resolver.resolve_cipher(&name.parse().unwrap()).unwrap();
            cipher.set(&pattern(32).try_into().unwrap());
            cipher
        });
        assert_eq!(ciphers[0].name(), ciphers[1].name());
        for len in 0..300 {
            let (nonce, aad) = (
                (len as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15),
                pattern(len % 70),
            );
            let [ours, snows] = ciphers.each_ref().map(|cipher| {
                let mut output = vec![7; len + 20];
                (
                    cipher.encrypt(nonce, &aad, &pattern(len), &mut output),
                    output,
                )
            });
            assert_eq!(ours, snows, "{name}, {len} bytes");
        }
    }
}

#[test]
fn a_direct_caller_with_too_little_room_is_refused() {
    let cipher = Resolver.resolve_cipher(&CipherChoice::ChaChaPoly).unwrap();
    let mut message = [7; 21];
    assert_eq!(cipher.encrypt(0, b"", b"hello", &mut message[..20]), 0);
    assert_eq!(message, [7; 21]);
    assert_eq!(cipher.encrypt(0, b"", b"hello", &mut message), 21);
    assert_eq!(
        cipher.decrypt(0, b"", &message, &mut [0; 4]),
        Err(Error::Decrypt)
    );
    assert_eq!(
        cipher.decrypt(0, b"", &message[..15], &mut [0; 5]),
        Err(Error::Decrypt)
    );
}
