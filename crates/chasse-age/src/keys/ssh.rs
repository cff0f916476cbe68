//! SSH keys, Ed25519 and RSA, whatever file they came from.
//!
//! The `age` crate's parsers refuse keys that age reads (RSA over 8,192 bits or with unequal
//! primes, and PKCS #8), so keys are taken apart here and in `pem`.

use age::ssh::Recipient;
use age::{DecryptError, Identity as _};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use curve25519_dalek::EdwardsPoint;
use curve25519_dalek::edwards::CompressedEdwardsY;
use rand::rand_core::UnwrapErr;
use rand::rngs::SysRng;
use rsa::traits::PublicKeyParts;
use rsa::{BoxedUint, Oaep};
use sha2::{Digest, Sha256, Sha512};
use zeroize::Zeroizing;

use crate::error::KeyProblem;
use crate::format::stanza::{self, FileKey, Stanza};

pub const ED25519: &[u8] = b"ssh-ed25519";
pub const RSA: &[u8] = b"ssh-rsa";
/// OpenSSH's own upper limit, and age's lower one.
const RSA_BITS: std::ops::RangeInclusive<usize> = 2048..=16384;

/// Bytes in SSH's wire format, to be taken field by field.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn number(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(self.0.split_off(..4)?.try_into().ok()?))
    }

    pub fn strings<const N: usize>(&mut self) -> Option<[&'a [u8]; N]> {
        let mut strings = [&[][..]; N];
        for string in &mut strings {
            let len = self.number()? as usize;
            *string = self.0.split_off(..len)?;
        }
        Some(strings)
    }
}

fn join(strings: &[&[u8]]) -> Zeroizing<Vec<u8>> {
    let mut wire = Zeroizing::new(Vec::with_capacity(
        strings.iter().map(|string| string.len() + 4).sum(),
    ));
    for string in strings {
        wire.extend((string.len() as u32).to_be_bytes());
        wire.extend(*string);
    }
    wire
}

/// A line of `authorized_keys` without options: the type, the key and any comment.
pub fn parse_line(line: &str) -> Result<Recipient, KeyProblem> {
    let mut words = line.split_whitespace();
    let kind = words.next().map(str::as_bytes);
    let wire = words
        .next()
        .and_then(|key| stanza::decode(key.trim_end_matches('=')));
    let wire = wire.filter(|wire| Fields(wire).strings().map(|[inner]| inner) == kind);
    parse_public(&wire.ok_or(KeyProblem::NotARecipient)?)
}

pub fn parse_public(wire: &[u8]) -> Result<Recipient, KeyProblem> {
    let mut fields = Fields(wire);
    let key = match fields.strings() {
        Some([RSA]) => match fields.strings() {
            Some([e, n]) => Some(rsa_public(n, e)?),
            None => None,
        },
        Some([ED25519]) => fields.strings().and_then(|[point]| {
            let point = CompressedEdwardsY::from_slice(point).ok()?.decompress()?;
            // With such a point, anyone could work out the shared secret.
            (!point.is_small_order()).then(|| ed25519_public(point))
        }),
        Some([kind]) => {
            return Err(KeyProblem::UnsupportedType(
                String::from_utf8_lossy(kind).into(),
            ));
        }
        None => None,
    };
    key.filter(|_| fields.0.is_empty())
        .ok_or(KeyProblem::NotARecipient)
}

fn ed25519_public(point: EdwardsPoint) -> Recipient {
    Recipient::SshEd25519(
        join(&[ED25519, point.compress().as_bytes()]).to_vec(),
        point,
    )
}

fn integer(bytes: &[u8]) -> BoxedUint {
    BoxedUint::from_be_slice_vartime(if bytes.is_empty() { &[0] } else { bytes })
}

fn rsa_public(n: &[u8], e: &[u8]) -> Result<Recipient, KeyProblem> {
    let key = rsa::PublicKey::new_with_size_limits(integer(n), integer(e), RSA_BITS);
    let key = key.map_err(|error| match error {
        rsa::Error::ModulusTooSmall => KeyProblem::RsaTooSmall,
        rsa::Error::ModulusTooLarge => KeyProblem::BeyondLimit("16384 bits for an RSA key"),
        _ => KeyProblem::NotARecipient,
    })?;
    // SSH's integers are signed, and as short as can be.
    let signed = |number: &BoxedUint| {
        let bytes = number.to_be_bytes_trimmed_vartime();
        let sign = bytes.first().filter(|&&byte| byte >= 0x80).map(|_| 0);
        sign.into_iter().chain(bytes).collect::<Vec<u8>>()
    };
    let wire = join(&[RSA, &signed(key.e()), &signed(key.n())]);
    Ok(Recipient::SshRsa(wire.to_vec(), key))
}

/// Whether `stanza` bears the key's fingerprint.
pub fn is_addressed(key: &Recipient, stanza: &Stanza) -> bool {
    let (kind, wire) = match key {
        Recipient::SshRsa(wire, _) => (RSA, wire),
        Recipient::SshEd25519(wire, _) => (ED25519, wire),
    };
    stanza.tag.as_bytes() == kind
        && stanza.args.first() == Some(&stanza::encode(&Sha256::digest(wire)[..4]))
}

pub struct PrivateKey {
    pub public: Recipient,
    secret: Secret,
}

enum Secret {
    Ed25519(age::ssh::Identity),
    Rsa(rsa::PrivateKey),
}

impl PrivateKey {
    pub fn rsa(n: &[u8], e: &[u8], d: &[u8], primes: &[&[u8]]) -> Result<Self, KeyProblem> {
        let public = rsa_public(n, e)?;
        let primes = primes.iter().copied().map(integer).collect();
        let key = rsa::PrivateKey::from_components_with_wide_primes(
            integer(n),
            integer(e),
            integer(d),
            primes,
        );
        let secret = Secret::Rsa(key.map_err(|_| KeyProblem::DamagedPrivateKey)?);
        Ok(Self { public, secret })
    }

    pub fn ed25519(seed: &[u8; 32]) -> Option<Self> {
        let hash = Zeroizing::new(<[u8; 64]>::from(Sha512::digest(seed)));
        let point = EdwardsPoint::mul_base_clamped(*hash.first_chunk()?);
        let key = point.compress().0;
        // The `age` crate takes a key only as an OpenSSH file, so this is the plainest such file.
        let pair = Zeroizing::new([*seed, key].concat());
        let private = join(&[b"", b"", ED25519, &key, &pair, b""]);
        let parts = join(&[&join(&[ED25519, &key]), &private]);
        let file = Zeroizing::new(
            [
                &b"openssh-key-v1\0"[..],
                &join(&[b"none", b"none", b""]),
                &[0, 0, 0, 1],
                &parts,
            ]
            .concat(),
        );
        let encoded = Zeroizing::new(BASE64_STANDARD.encode(&file));
        let marker = |word| format!("-----{word} OPENSSH PRIVATE KEY-----\n");
        let text = Zeroizing::new([&*marker("BEGIN"), &encoded, "\n", &marker("END")].concat());
        let secret = Secret::Ed25519(age::ssh::Identity::from_buffer(text.as_bytes(), None).ok()?);
        Some(Self {
            public: ed25519_public(point),
            secret,
        })
    }

    pub fn unwrap(&self, stanzas: &[Stanza]) -> Option<Result<FileKey, DecryptError>> {
        match &self.secret {
            Secret::Ed25519(key) => key.unwrap_stanzas(stanzas),
            Secret::Rsa(key) => {
                let stanza = stanzas
                    .iter()
                    .find(|stanza| is_addressed(&self.public, stanza))?;
                let padding = Oaep::<Sha256>::new_with_label(&b"age-encryption.org/v1/ssh-rsa"[..]);
                let bytes = key.decrypt_blinded(&mut UnwrapErr(SysRng), padding, &stanza.body);
                stanza::file_key(&Zeroizing::new(bytes.ok()?)).map(Ok)
            }
        }
    }
}
