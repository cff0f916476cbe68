//! The secret keys that open a file: making them, reading them and trying them.

use std::fmt::{self, Debug, Formatter};
use std::io::Read;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};

use age::secrecy::ExposeSecret;
use age::{DecryptError, Identity as _, pq, x25519};
use zeroize::Zeroizing;

use super::passphrase::{self, ask_until};
use super::pem::{self, Parsed};
use super::recipient::Recipient;
use super::text::{self, MAX_KEYS};
use super::{plugin, ssh};
use crate::callbacks::Callbacks;
use crate::error::{Error, KeyProblem, Result};
use crate::format::armor;
use crate::format::chunks::Batch;
use crate::format::header::Header;
use crate::format::payload::Open;
use crate::format::pipeline::Transform;
use crate::format::source::{MAGIC, Source};
use crate::format::stanza::FileKey;

/// A secret key. It parses from `AGE-SECRET-KEY-...` or `AGE-PLUGIN-...`; SSH keys come from
/// [`parse_file`](Self::parse_file).
///
/// One under a passphrase asks for it when it is first needed, and stays unlocked, clones and all.
#[derive(Clone)]
pub struct Identity(Arc<Kind>);

enum Kind {
    X25519(x25519::Identity),
    PostQuantum(Box<pq::Identity>),
    Ssh(Box<ssh::PrivateKey>),
    Plugin(plugin::Key),
    Protected(Box<Protected>),
}

struct Protected {
    name: String,
    sealed: Sealed,
    opened: Mutex<Option<Vec<Identity>>>,
}

enum Sealed {
    Ssh(Box<pem::Locked>),
    /// An identity file that is itself an age file.
    Age(Vec<u8>),
}

impl Identity {
    /// A new X25519 key, which every version of age reads.
    pub fn generate() -> Self {
        Self::new(Kind::X25519(x25519::Identity::generate()))
    }

    /// A new ML-KEM-768 and X25519 key, which needs age 1.3.
    pub fn generate_post_quantum() -> Self {
        Self::new(Kind::PostQuantum(Box::new(pq::Identity::generate())))
    }

    /// The identity of `age-plugin-NAME`, for a plugin that needs no key file.
    pub fn plugin(name: &str) -> Result<Self> {
        let key = plugin::Key::default_for(name);
        let key = key.ok_or_else(|| KeyProblem::NotAPluginName.in_file(&format!("'{name}'")))?;
        Ok(Self::new(Kind::Plugin(key)))
    }

    /// Reads a file of one identity a line with `#` comments, an SSH private key, or either of them
    /// encrypted with a passphrase. `name` is for errors and for [`Callbacks::passphrase`].
    pub fn parse_file(name: &str, bytes: &[u8]) -> Result<Vec<Self>> {
        Self::parse_key_pair(name, bytes, || None)
    }

    /// Like [`parse_file`](Self::parse_file). An encrypted PEM key hides its public half, so for one
    /// of those, `public` is called for the contents of its `.pub` file. With them, the key asks for
    /// its passphrase only to open a file of its own.
    pub fn parse_key_pair(
        name: &str,
        bytes: &[u8],
        public: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Result<Vec<Self>> {
        let text = text::decode(name, bytes)?;
        let lines = || text::entries(&text).map(|(_, entry)| entry);
        let sealed = match lines().next().unwrap_or_default() {
            _ if bytes.starts_with(MAGIC) => Sealed::Age(bytes.into()),
            armor::BEGIN => Sealed::Age(
                lines()
                    .flat_map(|line| [line, "\n"])
                    .collect::<String>()
                    .into(),
            ),
            first if first.starts_with("PuTTY-User-Key-File") => {
                return Err(KeyProblem::UnsupportedFormat("PuTTY's format".into()).in_file(name));
            }
            // `openssl pkcs12` puts a key's attributes before it.
            first if first.starts_with("-----BEGIN") || first.starts_with("Bag Attributes") => {
                match pem::parse(&lines().collect::<Vec<_>>())
                    .map_err(|problem| problem.in_file(name))?
                {
                    Parsed::Plain(key) => return Ok(vec![Self::new(Kind::Ssh(key))]),
                    Parsed::Locked(mut key) => {
                        key.public = key.public.or_else(|| {
                            ssh::parse_line(text::trim(&text::decode(name, &public()?).ok()?)).ok()
                        });
                        Sealed::Ssh(key)
                    }
                }
            }
            _ => return Self::parse_lines(name, &text),
        };
        let protected = Protected {
            name: name.into(),
            sealed,
            opened: Mutex::new(None),
        };
        Ok(vec![Self::new(Kind::Protected(Box::new(protected)))])
    }

    /// What to encrypt to, so that this can decrypt. Only an encrypted file of keys has several.
    pub fn recipients(&self, callbacks: &dyn Callbacks) -> Result<Vec<Recipient>> {
        Ok(vec![match &*self.0 {
            Kind::X25519(key) => Recipient::of_age(key.to_public()),
            Kind::PostQuantum(key) => Recipient::of_age(key.to_public()),
            Kind::Ssh(key) => Recipient::of_age(key.public.clone()),
            Kind::Plugin(key) => Recipient::of_plugin(key.clone()),
            Kind::Protected(protected) => {
                if let Sealed::Ssh(key) = &protected.sealed
                    && let Some(public) = &key.public
                {
                    return Ok(vec![Recipient::of_age(public.clone())]);
                }
                let inner = protected.open(callbacks)?;
                let all = inner.iter().map(|identity| identity.recipients(callbacks));
                return Ok(all.collect::<Result<Vec<_>>>()?.concat());
            }
        }])
    }

    /// The line to save in a key file. SSH keys and encrypted files of keys have none.
    pub fn to_secret_line(&self) -> Option<Zeroizing<String>> {
        let line = match &*self.0 {
            Kind::X25519(key) => key.to_string(),
            Kind::PostQuantum(key) => key.to_string(),
            Kind::Plugin(key) => return Some(key.text.clone()),
            Kind::Ssh(_) | Kind::Protected(_) => return None,
        };
        Some(Zeroizing::new(line.expose_secret().into()))
    }

    /// Whether using it may call back, or run a plugin.
    pub fn may_ask(&self) -> bool {
        matches!(*self.0, Kind::Plugin(_) | Kind::Protected(_))
    }

    fn new(kind: Kind) -> Self {
        Self(Arc::new(kind))
    }

    fn parse(entry: &str) -> std::result::Result<Self, KeyProblem> {
        Ok(Self::new(if let Ok(key) = entry.parse() {
            Kind::X25519(key)
        } else if let Ok(key) = entry.parse() {
            Kind::PostQuantum(Box::new(key))
        } else if let Some(key) = plugin::Key::parse(entry).filter(|key| key.is_identity) {
            Kind::Plugin(key)
        } else if entry.starts_with("age1") || entry.starts_with("ssh-") {
            return Err(KeyProblem::Public);
        } else {
            return Err(KeyProblem::NotAnIdentity);
        }))
    }

    fn parse_lines(name: &str, text: &str) -> Result<Vec<Self>> {
        let parse = |(line, entry)| {
            Self::parse(entry).map_err(|problem| Error::Key(problem.at(Some(name), Some(line))))
        };
        match text::entries(text).count() {
            0 => Err(KeyProblem::NoIdentities.in_file(name)),
            1..=MAX_KEYS => text::entries(text).map(parse).collect(),
            _ => Err(KeyProblem::BeyondLimit("2000 identities").in_file(name)),
        }
    }

    fn unwrap(&self, header: &Header, callbacks: &dyn Callbacks) -> Result<Option<FileKey>> {
        let stanzas = &header.stanzas;
        let outcome = match &*self.0 {
            Kind::X25519(key) => key.unwrap_stanzas(stanzas),
            Kind::PostQuantum(key) => key.unwrap_stanzas(stanzas),
            Kind::Ssh(key) => key.unwrap(stanzas),
            Kind::Plugin(key) => return plugin::unwrap(key, stanzas, callbacks),
            Kind::Protected(protected) if protected.may_fit(header) => {
                return unwrap(&protected.open(callbacks)?, header, callbacks);
            }
            Kind::Protected(_) => None,
        };
        match outcome {
            Some(Err(DecryptError::InvalidHeader)) => Err(header.bad_stanza()),
            outcome => Ok(outcome.and_then(std::result::Result::ok)),
        }
    }
}

impl FromStr for Identity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text::trim(text)).map_err(|problem| Error::Key(problem.at(None, None)))
    }
}

impl Debug for Identity {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        out.write_str("Identity(..)")
    }
}

/// The file key, or `None` if the file is for none of `identities`.
pub fn unwrap(
    identities: &[Identity],
    header: &Header,
    callbacks: &dyn Callbacks,
) -> Result<Option<FileKey>> {
    let (asking, silent): (Vec<_>, Vec<_>) = identities.iter().partition(|key| key.may_ask());
    let mut first_failure = None;
    for identity in silent.into_iter().chain(asking) {
        match identity.unwrap(header, callbacks) {
            Ok(None) => {}
            outcome @ (Ok(Some(_)) | Err(Error::Damaged(_))) => return outcome,
            Err(error) => first_failure = first_failure.or(Some(error)),
        }
    }
    first_failure.map_or(Ok(None), Err)
}

impl Protected {
    /// Whether its passphrase is worth asking for.
    fn may_fit(&self, header: &Header) -> bool {
        let Sealed::Ssh(key) = &self.sealed else {
            return true;
        };
        header.stanzas.iter().any(|stanza| match &key.public {
            Some(public) => ssh::is_addressed(public, stanza),
            None => stanza.tag.as_bytes() == ssh::RSA,
        })
    }

    /// The lock is held while asking, so that threads don't each ask.
    fn open(&self, callbacks: &dyn Callbacks) -> Result<Vec<Identity>> {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(identities) = &*opened {
            return Ok(identities.clone());
        }
        let name = &self.name;
        let identities = match &self.sealed {
            Sealed::Ssh(locked) => {
                let key = ask_until(Some(name), callbacks, |passphrase| {
                    locked
                        .unlock(passphrase)
                        .transpose()
                        .map_err(|problem| problem.in_file(name))
                })?;
                if locked
                    .public
                    .iter()
                    .any(|public| public.to_string() != key.public.to_string())
                {
                    return Err(KeyProblem::Mismatched.in_file(name));
                }
                vec![Identity::new(Kind::Ssh(Box::new(key)))]
            }
            Sealed::Age(file) => {
                let bytes =
                    decrypt_key_file(name, file, callbacks).map_err(|error| match error {
                        // `Damaged` would say that the data is at fault.
                        Error::Damaged(damage) => KeyProblem::Damaged(damage).in_file(name),
                        error => error,
                    })?;
                let inner = Identity::parse_file(name, &bytes)?;
                // Layers without end would exhaust the stack.
                if inner.iter().any(|key| matches!(*key.0, Kind::Protected(_))) {
                    let twice = KeyProblem::UnsupportedFormat("two layers of encryption".into());
                    return Err(twice.in_file(name));
                }
                inner
            }
        };
        Ok(opened.insert(identities).clone())
    }
}

fn decrypt_key_file(
    name: &str,
    file: &[u8],
    callbacks: &dyn Callbacks,
) -> Result<Zeroizing<Vec<u8>>> {
    let (mut source, mut binary) = (Source::open(file)?, Vec::new());
    source.read_to_end(&mut binary)?;
    let mut sealed = &binary[..];
    let header = Header::read(&mut sealed, source.origin)?;
    let file_key = passphrase::unwrap(&header, Some(name), callbacks)?;
    let file_key = file_key.ok_or_else(|| KeyProblem::EncryptedToKey.in_file(name))?;
    let mut text = Zeroizing::new(vec![0; sealed.len()]);
    let all = Batch {
        first: 0,
        len: sealed.len(),
        ends_input: true,
    };
    let (count, outcome) = Open::new(&header, &file_key)?.apply_to_all(&all, sealed, &mut text);
    text.truncate(count);
    outcome.map(|()| text)
}
