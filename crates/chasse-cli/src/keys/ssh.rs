//! SSH keys, public and private.

use age::ssh::{self, ParseRecipientKeyError, UnsupportedKey};
use age_core::format::Stanza;
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result, Status};

/// The `age` crate parses in quadratic time. The largest RSA key takes 13 KiB.
const MAX_PRIVATE_KEY_LEN: usize = 32 << 10;

/// Why a public key can't be used, worded to follow "it is".
pub fn describe(error: &ParseRecipientKeyError) -> String {
    match error {
        ParseRecipientKeyError::Unsupported(kind) => {
            format!("an SSH key of type {kind:.40}, and age takes only ssh-ed25519 and ssh-rsa")
        }
        ParseRecipientKeyError::RsaModulusTooSmall => "an RSA key of under 2048 bits".into(),
        ParseRecipientKeyError::RsaModulusTooLarge => "an RSA key that is too large".into(),
        _ => "a damaged SSH key".into(),
    }
}

pub fn parse_private(name: &str, text: &str) -> Result<ssh::Identity> {
    const CONVERT: &str = "convert a copy to OpenSSH's current format with `ssh-keygen -p -f`";
    const REPLACE: &str = "use an Ed25519 or RSA key, or make a key with `chasse keygen`";
    let parsed = (text.len() <= MAX_PRIVATE_KEY_LEN)
        .then(|| ssh::Identity::from_buffer(text.as_bytes(), None).ok());
    let (problem, hint) = match parsed.flatten() {
        Some(ssh::Identity::Unsupported(
            UnsupportedKey::Hardware(kind) | UnsupportedKey::Type(kind),
        )) => (
            describe(&ParseRecipientKeyError::Unsupported(kind)),
            REPLACE,
        ),
        Some(ssh::Identity::Unsupported(_)) => {
            ("an SSH key with an outdated cipher".into(), CONVERT)
        }
        Some(identity) => return Ok(identity),
        None => (
            "a damaged private key, or one in a format that age doesn't read".into(),
            CONVERT,
        ),
    };
    Err(Error::new(
        Status::BadKey,
        format!("{name} is {problem}"),
        hint,
    ))
}

pub fn public(name: &str, identity: &ssh::Identity) -> Result<ssh::Recipient> {
    identity.clone().try_into().map_err(|error| {
        let cause = format!("{name} is {}", describe(&error));
        Error::new(Status::BadKey, cause, "make a key with `chasse keygen`")
    })
}

/// Whether a stanza bears the key's fingerprint, so that its passphrase is worth asking for.
pub fn is_addressed(key: &ssh::Recipient, stanzas: &[Stanza]) -> bool {
    let (ssh::Recipient::SshRsa(wire, _) | ssh::Recipient::SshEd25519(wire, _)) = key;
    let fingerprint = BASE64_STANDARD_NO_PAD.encode(&Sha256::digest(wire)[..4]);
    stanzas
        .iter()
        .any(|stanza| stanza.tag.starts_with("ssh-") && stanza.args.first() == Some(&fingerprint))
}
