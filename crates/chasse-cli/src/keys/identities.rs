//! The secret keys that open a file: making them, reading them and trying them.

use std::path::Path;
use std::slice;
use std::time::SystemTime;

use age::plugin::{self, IdentityPluginV1};
use age::secrecy::ExposeSecret;
use age::{pq, x25519};
use chasse::ChaCha20Poly1305;
use zeroize::Zeroizing;

use super::passphrase::{self, Passphrases};
use super::text::{self, KeyFile};
use super::{MAX_KEYS, ssh};
use crate::error::{Error, Result, Status};
use crate::format::header::{Header, MAGIC};
use crate::format::{self, armor};
use crate::prompt::PluginPrompts;

pub enum Identity {
    X25519(x25519::Identity),
    PostQuantum(Box<pq::Identity>),
    Ssh {
        name: String,
        key: Box<age::ssh::Identity>,
    },
    Plugin(plugin::Identity),
    /// An identity file that is itself an age file, under a passphrase.
    Protected {
        name: String,
        sealed: Vec<u8>,
    },
}

/// What to encrypt to, so that an identity can decrypt.
pub enum Public {
    /// A recipient and its text.
    Key(Box<dyn age::Recipient>, String),
    /// Only the plugin knows the recipient.
    InPlugin(plugin::Identity),
}

impl Public {
    fn key(recipient: impl age::Recipient + ToString + 'static) -> Self {
        let text = recipient.to_string();
        Self::Key(Box::new(recipient), text)
    }
}

/// A new key: the text of its file, laid out as age-keygen does, and its recipient.
pub fn generate(post_quantum: bool) -> (Zeroizing<String>, String) {
    let (secret, recipient) = if post_quantum {
        let identity = pq::Identity::generate();
        (identity.to_string(), identity.to_public().to_string())
    } else {
        let identity = x25519::Identity::generate();
        (identity.to_string(), identity.to_public().to_string())
    };
    let now = humantime::format_rfc3339_seconds(SystemTime::now());
    let comments = format!("# created: {now}\n# public key: {recipient}\n");
    let file = [&comments, secret.expose_secret(), "\n"].concat();
    (Zeroizing::new(file), recipient)
}

pub fn read(path: &Path) -> Result<Vec<Identity>> {
    let file = KeyFile::read(path)?;
    let clean = text::clean(&file.text());
    let sealed = if file.bytes.starts_with(MAGIC) {
        file.bytes.to_vec()
    } else if clean.starts_with(armor::BEGIN) {
        clean.as_bytes().to_vec()
    } else {
        return parse(&file);
    };
    Ok(vec![Identity::Protected {
        name: file.name,
        sealed,
    }])
}

fn parse(file: &KeyFile) -> Result<Vec<Identity>> {
    let (name, text) = (&file.name, file.text());
    let refuse = |cause: String, hint| Err(Error::new(Status::BadKey, cause, hint));
    let mut identities = Vec::new();
    for (number, entry) in text::entries(&text) {
        // The line itself is never shown: it is probably a secret with a typing mistake.
        identities.push(if identities.len() == MAX_KEYS {
            let cause = format!("{name} is beyond the limit of {MAX_KEYS} identities");
            return refuse(cause, "split it into several files");
        } else if identities.is_empty() && entry.starts_with("-----BEGIN") {
            let key = Box::new(ssh::parse_private(name, &text::clean(&text))?);
            return Ok(vec![Identity::Ssh { name: name.clone(), key }]);
        } else if let Ok(identity) = entry.parse() {
            Identity::X25519(identity)
        } else if let Ok(identity) = entry.parse() {
            Identity::PostQuantum(Box::new(identity))
        } else if let Ok(identity) = entry.parse() {
            Identity::Plugin(identity)
        } else if entry.starts_with("age1") || entry.starts_with("ssh-") {
            let cause = format!("line {number} of {name} is a public key, not an identity");
            return refuse(cause, "-i takes the secret key's file; to encrypt to this one, use -R");
        } else {
            let cause = format!("line {number} of {name} is not a valid identity");
            return refuse(cause, "an identity is an AGE-SECRET-KEY-1... line or an SSH private key; copy it again, whole");
        });
    }
    if identities.is_empty() {
        return refuse(
            format!("{name} has no identities"),
            "make one with `chasse keygen -o FILE`",
        );
    }
    Ok(identities)
}

/// The identity of a plugin that needs no key file (`-j`).
pub fn of_plugin(name: &str) -> Result<Identity> {
    // The `age` crate panics on a name too long for Bech32.
    let identity = (name.len() <= 64).then(|| plugin::Identity::default_for_plugin(name).ok());
    identity.flatten().map(Identity::Plugin).ok_or_else(|| {
        Error::new(
            Status::BadKey,
            format!("'{name}' is not a plugin's name"),
            "for the program age-plugin-NAME, write -j NAME",
        )
    })
}

pub fn missing_plugin(name: &str) -> Error {
    Error::new(
        Status::BadKey,
        format!("the plugin age-plugin-{name} was not found"),
        "install it in a folder on the PATH",
    )
}

/// The payload's cipher, or `None` if the file is for none of `identities`.
pub fn unlock(
    mut identities: Vec<Identity>,
    header: &Header,
    passphrases: &Passphrases,
) -> Result<Option<ChaCha20Poly1305>> {
    identities.sort_by_key(Identity::may_ask);
    let mut first_failure = None;
    for identity in &identities {
        match identity.unlock(header, passphrases) {
            Ok(None) => {}
            // One key that can't be used shouldn't keep the others from being tried.
            Err(error) if error.status() != Status::Damaged => {
                first_failure.get_or_insert(error);
            }
            outcome => return outcome,
        }
    }
    first_failure.map_or(Ok(None), Err)
}

impl Identity {
    pub fn public(&self, passphrases: &Passphrases) -> Result<Vec<Public>> {
        Ok(vec![match self {
            Self::X25519(identity) => Public::key(identity.to_public()),
            Self::PostQuantum(identity) => Public::key(identity.to_public()),
            Self::Ssh { name, key } => Public::key(ssh::public(name, key)?),
            Self::Plugin(identity) => Public::InPlugin(identity.clone()),
            Self::Protected { name, sealed } => {
                let mut all = Vec::new();
                for identity in unprotect(name, sealed, passphrases)? {
                    all.extend(identity.public(passphrases)?);
                }
                return Ok(all);
            }
        }])
    }

    fn may_ask(&self) -> bool {
        match self {
            Self::X25519(_) | Self::PostQuantum(_) => false,
            Self::Ssh { key, .. } => matches!(**key, age::ssh::Identity::Encrypted(_)),
            Self::Plugin(_) | Self::Protected { .. } => true,
        }
    }

    fn unlock(
        &self,
        header: &Header,
        passphrases: &Passphrases,
    ) -> Result<Option<ChaCha20Poly1305>> {
        match self {
            Self::X25519(identity) => header.unlock(identity),
            Self::PostQuantum(identity) => header.unlock(identity.as_ref()),
            Self::Ssh { name, key } => match key.as_ref() {
                age::ssh::Identity::Encrypted(locked)
                    if ssh::is_addressed(&ssh::public(name, key)?, &header.stanzas) =>
                {
                    let key = locked
                        .decrypt(passphrases.obtain(name)?)
                        .map_err(|_| passphrase::wrong(name))?;
                    header.unlock(&age::ssh::Identity::from(key))
                }
                key => header.unlock(key),
            },
            Self::Plugin(identity) => {
                let name = identity.plugin();
                let plugin = IdentityPluginV1::new(name, slice::from_ref(identity), PluginPrompts);
                header.unlock(&plugin.map_err(|_| missing_plugin(name))?)
            }
            Self::Protected { name, sealed } => {
                unlock(unprotect(name, sealed, passphrases)?, header, passphrases)
            }
        }
    }
}

fn unprotect(name: &str, sealed: &[u8], passphrases: &Passphrases) -> Result<Vec<Identity>> {
    let outcome = format::decrypt_slice(name, sealed, |header| match header.passphrase_stanza() {
        Some(_) => passphrases.unlock(header),
        None => Err(Error::new(
            Status::BadKey,
            format!("{name} is a file encrypted to a key, not an identity"),
            "check that the key and the data haven't changed places",
        )),
    });
    // `Damaged` would tell a script that the data is at fault.
    let bytes = outcome.map_err(|error| match error.status() {
        Status::Damaged => error.with_status(Status::BadKey),
        _ => error,
    })?;
    parse(&KeyFile {
        name: name.into(),
        bytes,
    })
}
