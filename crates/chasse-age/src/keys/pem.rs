//! Files of private SSH keys: OpenSSH's format, PKCS #1 and PKCS #8.

use aes::{Aes128, Aes192, Aes256};
use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{AeadInOut, KeyInit};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cbc::Decryptor as Cbc;
use cbc::cipher::block_padding::NoPadding;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit, StreamCipher};
use ctr::Ctr128BE as Ctr;
use des::{Des, TdesEde3};
use md5::{Digest, Md5};
use rsa::pkcs1::RsaPrivateKeyRef;
use rsa::pkcs8::PrivateKeyInfoRef;
use rsa::pkcs8::der::{Decode, SliceReader};
use zeroize::Zeroizing;

use super::ssh::{self, ED25519, Fields, PrivateKey, RSA};
use crate::error::KeyProblem::{self, DamagedPrivateKey, UnsupportedFormat, UnsupportedType};

/// The largest RSA key takes 13 KiB.
const MAX_LEN: usize = 32 << 10;

pub enum Parsed {
    Plain(Box<PrivateKey>),
    Locked(Box<Locked>),
}

/// A key under a passphrase.
pub struct Locked {
    /// OpenSSH's format has it in the clear. PKCS #1, which is always RSA, doesn't.
    pub public: Option<age::ssh::Recipient>,
    cipher: Cipher,
    kdf: Kdf,
    sealed: Vec<u8>,
}

enum Kdf {
    Bcrypt {
        salt: Vec<u8>,
        rounds: u32,
    },
    /// OpenSSL's, salted with the start of the IV.
    Md5 {
        iv: Vec<u8>,
    },
}

/// The lengths of its key and its IV, and a function of those two that decrypts in place.
struct Cipher(usize, usize, Decrypt);
type Decrypt = fn(&[u8], &[u8], &mut [u8]) -> Option<()>;

/// Reads the first key in `lines`, which are trimmed and not empty.
pub fn parse(lines: &[&str]) -> Result<Parsed, KeyProblem> {
    let is_key =
        |line: &&str| line.starts_with("-----BEGIN ") && line.ends_with("PRIVATE KEY-----");
    let Some(start) = lines.iter().position(is_key) else {
        let is_public = lines
            .iter()
            .any(|line| line.contains("PUBLIC KEY") || line.contains("CERTIFICATE"));
        return Err(if is_public {
            KeyProblem::Public
        } else {
            KeyProblem::NotAnIdentity
        });
    };
    let (begin, lines) = (lines[start], &lines[start + 1..]);
    let end = lines.iter().position(|line| line.starts_with("-----END "));
    let (fields, body): (Vec<_>, Vec<&str>) = lines[..end.ok_or(DamagedPrivateKey)?]
        .iter()
        .partition(|line| line.contains(':'));
    let mut encoded = Zeroizing::new(body.concat());
    encoded.retain(|character| !character.is_ascii_whitespace());
    if encoded.len() > MAX_LEN {
        return Err(KeyProblem::BeyondLimit("32 KiB for a private key"));
    }
    let bytes = Zeroizing::new(
        BASE64_STANDARD
            .decode(&encoded)
            .map_err(|_| DamagedPrivateKey)?,
    );
    let encryption = fields
        .iter()
        .find_map(|line| line.strip_prefix("DEK-Info:"));
    let plain = |key: Option<_>| {
        Ok(Parsed::Plain(Box::new(
            key.unwrap_or(Err(DamagedPrivateKey))?,
        )))
    };
    let label = begin
        .trim_start_matches("-----BEGIN ")
        .trim_end_matches("PRIVATE KEY-----");
    match (label.trim(), encryption) {
        ("OPENSSH", _) => openssh(&bytes).unwrap_or(Err(DamagedPrivateKey)),
        ("RSA", Some(encryption)) => {
            locked_pkcs1(encryption, &bytes).unwrap_or(Err(DamagedPrivateKey))
        }
        ("RSA", None) => plain(pkcs1(&bytes)),
        ("", _) => plain(pkcs8(&bytes)),
        ("ENCRYPTED", _) => Err(UnsupportedFormat("PKCS #8's encryption".into())),
        (kind, _) => Err(UnsupportedType(kind.into())),
    }
}

/// `None` is for bytes that don't decode: damage, or the work of a wrong passphrase.
type Decoded<T> = Option<Result<T, KeyProblem>>;

fn openssh(bytes: &[u8]) -> Decoded<Parsed> {
    let mut fields = Fields(bytes.strip_prefix(b"openssh-key-v1\0")?);
    let [cipher, kdf, options] = fields.strings()?;
    fields.number().filter(|&keys| keys == 1)?;
    let [public, private] = fields.strings()?;
    let public = match ssh::parse_public(public) {
        Ok(public) => public,
        Err(KeyProblem::NotARecipient) => return None,
        Err(problem) => return Some(Err(problem)),
    };
    if cipher == b"none" {
        return Some(openssh_private(private)?.map(|key| Parsed::Plain(Box::new(key))));
    }
    let mut options = Fields(options);
    let ([salt], rounds) = (
        options.strings().filter(|_| kdf == b"bcrypt")?,
        options.number()?,
    );
    Some(
        Cipher::named(&String::from_utf8_lossy(cipher)).map(|cipher| {
            Parsed::Locked(Box::new(Locked {
                public: Some(public),
                cipher,
                kdf: Kdf::Bcrypt {
                    salt: salt.into(),
                    rounds,
                },
                // What follows is GCM's tag, or nothing.
                sealed: [private, fields.0].concat(),
            }))
        }),
    )
}

/// Writers differ in the comment and the padding that follow the key, and neither matters.
fn openssh_private(bytes: &[u8]) -> Decoded<PrivateKey> {
    let mut fields = Fields(bytes);
    if fields.number()? != fields.number()? {
        return None;
    }
    match fields.strings()? {
        [RSA] => fields
            .strings()
            .map(|[n, e, d, _, p, q]| PrivateKey::rsa(n, e, d, &[p, q])),
        [ED25519] => {
            let [point, pair] = fields.strings()?;
            let key = PrivateKey::ed25519(pair.first_chunk()?)?;
            let is_pair = matches!(&key.public, age::ssh::Recipient::SshEd25519(wire, _) if wire.ends_with(point));
            Some(if is_pair {
                Ok(key)
            } else {
                Err(DamagedPrivateKey)
            })
        }
        _ => None,
    }
}

/// A cipher's padding may follow the key.
fn pkcs1(bytes: &[u8]) -> Decoded<PrivateKey> {
    let key = RsaPrivateKeyRef::decode(&mut SliceReader::new(bytes).ok()?).ok()?;
    let mut primes = vec![key.prime1.as_bytes(), key.prime2.as_bytes()];
    primes.extend(
        key.other_prime_infos
            .iter()
            .flatten()
            .map(|other| other.prime.as_bytes()),
    );
    let [n, e, d] = [key.modulus, key.public_exponent, key.private_exponent].map(|n| n.as_bytes());
    Some(PrivateKey::rsa(n, e, d, &primes))
}

fn pkcs8(bytes: &[u8]) -> Decoded<PrivateKey> {
    let info = PrivateKeyInfoRef::from_der(bytes).ok()?;
    let key = info.private_key.as_bytes();
    let kind = match &*info.algorithm.oid.to_string() {
        "1.2.840.113549.1.1.1" => return pkcs1(key),
        // The seed is an OCTET STRING of its own.
        "1.3.101.112" => {
            return PrivateKey::ed25519(key.strip_prefix(&[4, 32])?.try_into().ok()?).map(Ok);
        }
        "1.2.840.10045.2.1" => "EC".into(),
        "1.3.101.110" => "X25519 (PKCS #8)".into(),
        "1.3.101.113" => "Ed448".into(),
        other => other.into(),
    };
    Some(Err(UnsupportedType(kind)))
}

/// `encryption` is a cipher's name, a comma and the IV in hexadecimal.
fn locked_pkcs1(encryption: &str, sealed: &[u8]) -> Decoded<Parsed> {
    let (name, iv) = encryption.split_once(',')?;
    let iv = iv
        .trim()
        .as_bytes()
        .chunks(2)
        .map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok());
    let kdf = Kdf::Md5 {
        iv: iv.collect::<Option<_>>()?,
    };
    let sealed = sealed.into();
    Some(Cipher::named(name.trim()).map(|cipher| {
        Parsed::Locked(Box::new(Locked {
            public: None,
            cipher,
            kdf,
            sealed,
        }))
    }))
}

impl Locked {
    /// `None` if the passphrase is wrong.
    pub fn unlock(&self, passphrase: &[u8]) -> Decoded<PrivateKey> {
        let Cipher(key_len, iv_len, decrypt) = self.cipher;
        let mut bytes = Zeroizing::new(self.sealed.clone());
        let mut derived = Zeroizing::new([0; 48]);
        match &self.kdf {
            Kdf::Bcrypt { salt, rounds } => {
                let derived = &mut derived[..key_len + iv_len];
                bcrypt_pbkdf::bcrypt_pbkdf(passphrase, salt, *rounds, derived).ok()?;
                decrypt(&derived[..key_len], &derived[key_len..], &mut bytes)?;
                openssh_private(&bytes)
            }
            Kdf::Md5 { iv } => {
                let mut previous: &[u8] = &[];
                for block in derived.as_chunks_mut::<16>().0 {
                    let hash = Md5::new_with_prefix(previous).chain_update(passphrase);
                    *block = hash.chain_update(iv.get(..8)?).finalize().into();
                    previous = block;
                }
                decrypt(&derived[..key_len], iv, &mut bytes)?;
                pkcs1(&bytes)
            }
        }
    }
}

impl Cipher {
    /// By OpenSSH's name or OpenSSL's.
    fn named(name: &str) -> Result<Self, KeyProblem> {
        Ok(match name {
            "aes128-ctr" => Self(16, 16, counter::<Ctr<Aes128>>),
            "aes192-ctr" => Self(24, 16, counter::<Ctr<Aes192>>),
            "aes256-ctr" => Self(32, 16, counter::<Ctr<Aes256>>),
            "aes128-cbc" | "AES-128-CBC" => Self(16, 16, chained::<Cbc<Aes128>>),
            "aes192-cbc" | "AES-192-CBC" => Self(24, 16, chained::<Cbc<Aes192>>),
            "aes256-cbc" | "AES-256-CBC" => Self(32, 16, chained::<Cbc<Aes256>>),
            "3des-cbc" | "DES-EDE3-CBC" => Self(24, 8, chained::<Cbc<TdesEde3>>),
            "DES-CBC" => Self(8, 8, chained::<Cbc<Des>>),
            "aes256-gcm@openssh.com" => Self(32, 12, gcm),
            _ => return Err(UnsupportedFormat(format!("the cipher {name}"))),
        })
    }
}

fn counter<C: KeyIvInit + StreamCipher>(key: &[u8], iv: &[u8], bytes: &mut [u8]) -> Option<()> {
    C::new_from_slices(key, iv)
        .ok()?
        .try_apply_keystream(bytes)
        .ok()
}

fn chained<C: KeyIvInit + BlockModeDecrypt>(key: &[u8], iv: &[u8], bytes: &mut [u8]) -> Option<()> {
    let cipher = C::new_from_slices(key, iv).ok()?;
    cipher.decrypt_padded::<NoPadding>(bytes).ok().map(drop)
}

fn gcm(key: &[u8], iv: &[u8], bytes: &mut [u8]) -> Option<()> {
    let (text, tag) = bytes.split_last_chunk_mut::<16>()?;
    let cipher = Aes256Gcm::new_from_slice(key).ok()?;
    cipher
        .decrypt_inout_detached(iv.try_into().ok()?, &[], text.into(), &(*tag).into())
        .ok()
}
