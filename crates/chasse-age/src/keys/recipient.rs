//! The public keys that a file is encrypted to.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Debug, Display, Formatter};
use std::io;
use std::str::FromStr;
use std::sync::Arc;

use age::{pq, x25519};
use curve25519_dalek::MontgomeryPoint;

use super::text::{self, MAX_KEYS};
use super::{passphrase, plugin, ssh, tag};
use crate::callbacks::{Callbacks, Passphrase};
use crate::error::{Error, KeyError, KeyProblem, Result};
use crate::format::stanza::{FileKey, Stanza};

const POST_QUANTUM: &str = "postquantum";

/// Someone to encrypt to. It parses from, and displays as, `age1...` or `ssh-...`.
#[derive(Clone)]
pub struct Recipient {
    kind: Arc<Kind>,
    text: String,
}

enum Kind {
    Age(Box<dyn age::Recipient + Send + Sync>),
    Tag(tag::Classic),
    HybridTag(Box<tag::Hybrid>),
    Plugin(plugin::Key),
    Passphrase(Passphrase),
}

/// The contents of a file of recipients.
#[derive(Clone, Debug)]
pub struct RecipientsFile {
    /// At least one.
    pub recipients: Vec<Recipient>,
    /// Sound SSH keys that age can't use, and skips. Their owners can't decrypt: tell the user.
    pub skipped: Vec<KeyError>,
}

impl Recipient {
    /// A passphrase, which must be a file's only recipient. It takes scrypt 256 MiB for each file.
    pub fn passphrase(passphrase: Passphrase) -> Self {
        Self::new(Kind::Passphrase(passphrase), "(a passphrase)".into())
    }

    /// Reads a file of one recipient a line, with `#` comments. `name` is for errors.
    pub fn parse_file(name: &str, bytes: &[u8]) -> Result<RecipientsFile> {
        let (mut recipients, mut skipped) = (Vec::new(), Vec::new());
        for (line, entry) in text::entries(&text::decode(name, bytes)?) {
            match Self::parse(entry) {
                Ok(_) if recipients.len() == MAX_KEYS => return Err(Error::TooManyRecipients),
                Ok(recipient) => recipients.push(recipient),
                // Lists of someone's SSH keys are often mixed. Any other would lock its owner out.
                Err(problem @ (KeyProblem::UnsupportedType(_) | KeyProblem::RsaTooSmall)) => {
                    skipped.push(problem.at(Some(name), Some(line)));
                }
                Err(problem) => return Err(Error::Key(problem.at(Some(name), Some(line)))),
            }
        }
        if recipients.is_empty() {
            let only_skipped = skipped.into_iter().next().map(Error::Key);
            return Err(only_skipped.unwrap_or_else(|| KeyProblem::NoRecipients.in_file(name)));
        }
        Ok(RecipientsFile {
            recipients,
            skipped,
        })
    }

    /// The plugin that it needs, as the `NAME` of `age-plugin-NAME`.
    pub fn plugin(&self) -> Option<&str> {
        match &*self.kind {
            Kind::Plugin(key) => Some(&key.plugin),
            _ => None,
        }
    }

    /// Whether each file runs scrypt or a plugin, so that several at once may be too many.
    pub fn is_demanding(&self) -> bool {
        matches!(*self.kind, Kind::Passphrase(_) | Kind::Plugin(_))
    }

    fn new(kind: Kind, text: String) -> Self {
        Self {
            kind: Arc::new(kind),
            text,
        }
    }

    pub(super) fn of_age(key: impl age::Recipient + Display + Send + Sync + 'static) -> Self {
        let text = key.to_string();
        Self::new(Kind::Age(Box::new(key)), text)
    }

    pub(super) fn of_plugin(key: plugin::Key) -> Self {
        let text = match key.is_identity {
            true => format!("(an identity of age-plugin-{})", key.plugin),
            false => key.text.to_string(),
        };
        Self::new(Kind::Plugin(key), text)
    }

    fn parse(entry: &str) -> std::result::Result<Self, KeyProblem> {
        if text::holds_secret(entry) && !entry.starts_with("ssh-") {
            return Err(KeyProblem::Secret);
        }
        let Some((prefix, bytes)) = text::bech32(entry) else {
            return ssh::parse_line(entry).map(Self::of_age);
        };
        let new = |kind| Self::new(kind, entry.to_ascii_lowercase());
        let recipient = match &*prefix {
            "age" if has_small_order(&bytes) => None,
            "age" => entry.parse::<x25519::Recipient>().ok().map(Self::of_age),
            "age1pq" => entry.parse::<pq::Recipient>().ok().map(Self::of_age),
            "age1tag" => tag::classic(&bytes).map(Kind::Tag).map(new),
            "age1tagpq" => tag::hybrid(&bytes).map(|key| new(Kind::HybridTag(Box::new(key)))),
            _ => plugin::Key::parse(entry).map(Self::of_plugin),
        };
        recipient.ok_or(KeyProblem::NotARecipient)
    }
}

/// Such an X25519 key shares the secret zero with everyone, and makes the `age` crate panic.
fn has_small_order(key: &[u8]) -> bool {
    let times_eight =
        |key| MontgomeryPoint(key).mul_bits_be([true, false, false, false].into_iter());
    key.try_into()
        .is_ok_and(|key| times_eight(key).0 == [0; 32])
}

impl FromStr for Recipient {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text::trim(text)).map_err(|problem| Error::Key(problem.at(None, None)))
    }
}

impl Display for Recipient {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Debug for Recipient {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Recipient").field(&self.text).finish()
    }
}

/// Everyone's stanzas. Recipients can share a file only if they all have the same labels.
pub fn wrap(
    recipients: &[Recipient],
    file_key: &FileKey,
    callbacks: &dyn Callbacks,
) -> Result<Vec<Stanza>> {
    let is_passphrase = |recipient: &Recipient| matches!(*recipient.kind, Kind::Passphrase(_));
    match recipients.len() {
        0 => return Err(Error::NoRecipients),
        count if count > MAX_KEYS => return Err(Error::TooManyRecipients),
        2.. if recipients.iter().any(is_passphrase) => return Err(Error::IncompatibleRecipients),
        _ => {}
    }
    let mut wrapped = Vec::new();
    let mut by_plugin = BTreeMap::<_, Vec<_>>::new();
    for recipient in recipients {
        wrapped.push(match &*recipient.kind {
            Kind::Age(key) => {
                let (stanzas, labels) = key.wrap_file_key(file_key).map_err(io::Error::other)?;
                (stanzas, labels.into_iter().collect())
            }
            Kind::Tag(key) => (vec![key.wrap(file_key)], BTreeSet::new()),
            Kind::HybridTag(key) => (vec![key.wrap(file_key)], [POST_QUANTUM.into()].into()),
            Kind::Passphrase(secret) => {
                (vec![passphrase::wrap(secret, file_key)?], BTreeSet::new())
            }
            Kind::Plugin(key) => {
                by_plugin.entry(&key.plugin).or_default().push(key);
                continue;
            }
        });
    }
    for (name, keys) in by_plugin {
        wrapped.push(plugin::wrap(name, &keys, file_key, callbacks)?);
    }
    let first = &wrapped[0].1;
    match wrapped.iter().find(|(_, labels)| labels != first) {
        None => Ok(wrapped
            .into_iter()
            .flat_map(|(stanzas, _)| stanzas)
            .collect()),
        Some((_, other)) if first.symmetric_difference(other).eq([POST_QUANTUM]) => {
            Err(Error::MixedStrengths)
        }
        Some(_) => Err(Error::IncompatibleRecipients),
    }
}
