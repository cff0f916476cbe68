//! The public keys that a file is encrypted to.

use std::collections::BTreeSet;
use std::path::Path;

use age::plugin::{self, RecipientPluginV1};
use age::ssh::ParseRecipientKeyError;
use age::{pq, tag, tagpq, x25519};

use super::identities::{Identity, Public, missing_plugin};
use super::passphrase::Passphrases;
use super::text::{self, KeyFile};
use super::{MAX_KEYS, ssh};
use crate::error::{Error, Result, Status};
use crate::prompt::PluginPrompts;
use crate::terminal;

const EXAMPLES: &str =
    "a recipient looks like age1... or ssh-ed25519 AAAA...; copy it again, whole";

#[derive(Default)]
pub struct Recipients {
    native: Vec<Box<dyn age::Recipient>>,
    plugin_recipients: Vec<plugin::Recipient>,
    plugin_identities: Vec<plugin::Identity>,
    has_tagged: bool,
}

enum Refusal {
    Secret,
    UnusableSsh(ParseRecipientKeyError),
    Malformed,
}

impl Refusal {
    fn explain(&self, subject: &str) -> Error {
        let (problem, hint) = match self {
            Self::Secret => (
                "a secret key, not a recipient".into(),
                "name its file with -i, or print its recipient with `chasse keygen -y`",
            ),
            Self::UnusableSsh(error) => (
                ssh::describe(error),
                "ask for a key made by `chasse keygen`",
            ),
            Self::Malformed => ("not a valid recipient".into(), EXAMPLES),
        };
        Error::new(Status::BadKey, format!("{subject} is {problem}"), hint)
    }
}

impl Recipients {
    pub fn add_argument(&mut self, argument: &str) -> Result<()> {
        self.add(text::trim(argument))
            .map_err(|refusal| match refusal {
                Refusal::Secret => refusal.explain("the argument of -r"),
                Refusal::Malformed if Path::new(argument).exists() => Error::new(
                    Status::BadKey,
                    format!("{argument} is a file, not a recipient"),
                    "name a file of recipients with -R",
                ),
                _ => refusal.explain(&format!("'{argument:.80}'")),
            })?;
        self.check_count()
    }

    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let file = KeyFile::read(path)?;
        let before = self.count();
        for (number, entry) in text::entries(&file.text()) {
            // The line itself is never shown: a file named by mistake may be secret.
            let subject = format!("line {number} of {}", file.name);
            match self.add(entry) {
                Ok(()) => self.check_count()?,
                // Lists of someone's SSH keys are often mixed, and age skips these too.
                Err(refusal @ Refusal::UnusableSsh(_)) => {
                    terminal::notice(format!("warning: skipped: {}", refusal.explain(&subject)));
                }
                Err(refusal) => return Err(refusal.explain(&subject)),
            }
        }
        if self.count() == before {
            return Err(Error::new(
                Status::BadKey,
                format!("{} has no recipients", file.name),
                "put one on each line, such as age1... or ssh-ed25519 AAAA...",
            ));
        }
        Ok(())
    }

    pub fn add_identity(&mut self, identity: &Identity, passphrases: &Passphrases) -> Result<()> {
        for public in identity.public(passphrases)? {
            match public {
                Public::Key(recipient, _) => self.native.push(recipient),
                Public::InPlugin(identity) => self.plugin_identities.push(identity),
            }
        }
        self.check_count()
    }

    /// One recipient for each key, and one for each plugin with all of its keys.
    pub fn into_list(mut self) -> Result<Vec<Box<dyn age::Recipient>>> {
        if self.has_tagged {
            // The `age` crate writes only the newer stanzas, which older plugins silently skip.
            terminal::notice(
                "warning: a hardware key opens this file only if its plugin reads version 2 tag stanzas, which age 1.3 doesn't write; try decrypting before you rely on it",
            );
        }
        let (recipients, identities) = (&self.plugin_recipients, &self.plugin_identities);
        let names: BTreeSet<_> = (recipients.iter().map(plugin::Recipient::plugin))
            .chain(identities.iter().map(plugin::Identity::plugin))
            .collect();
        for name in names {
            let plugin = RecipientPluginV1::new(name, recipients, identities, PluginPrompts);
            self.native
                .push(Box::new(plugin.map_err(|_| missing_plugin(name))?));
        }
        Ok(self.native)
    }

    fn add(&mut self, entry: &str) -> std::result::Result<(), Refusal> {
        if text::holds_secret(entry) && !entry.starts_with("ssh-") {
            return Err(Refusal::Secret);
        }
        if let Some(recipient) =
            parse::<x25519::Recipient>(entry).or_else(|| parse::<pq::Recipient>(entry))
        {
            self.native.push(recipient);
        } else if let Some(recipient) =
            parse::<tag::Recipient>(entry).or_else(|| parse::<tagpq::Recipient>(entry))
        {
            self.has_tagged = true;
            self.native.push(recipient);
        } else if let Ok(recipient) = entry.parse::<plugin::Recipient>() {
            if matches!(recipient.plugin(), "pq" | "tag" | "tagpq") {
                return Err(Refusal::Malformed);
            }
            self.plugin_recipients.push(recipient);
        } else {
            // Only the type and the key matter. The parser wants one space after each.
            let fields: String = entry
                .split_whitespace()
                .take(2)
                .flat_map(|field| [field, " "])
                .collect();
            match fields.parse::<age::ssh::Recipient>() {
                Ok(recipient) => self.native.push(Box::new(recipient)),
                Err(ParseRecipientKeyError::Invalid(_)) => return Err(Refusal::Malformed),
                // A damaged key of a usable type must not be skipped: someone would be locked out.
                Err(ParseRecipientKeyError::Unsupported(kind))
                    if matches!(&*kind, "ssh-ed25519" | "ssh-rsa") =>
                {
                    return Err(Refusal::Malformed);
                }
                Err(error) => return Err(Refusal::UnusableSsh(error)),
            }
        }
        Ok(())
    }

    fn count(&self) -> usize {
        self.native.len() + self.plugin_recipients.len() + self.plugin_identities.len()
    }

    fn check_count(&self) -> Result<()> {
        if self.count() > MAX_KEYS {
            return Err(Error::new(
                Status::BadKey,
                format!("the recipients are beyond the limit of {MAX_KEYS}"),
                "encrypt to one shared key, and send that key to smaller groups",
            ));
        }
        Ok(())
    }
}

fn parse<R: std::str::FromStr + age::Recipient + 'static>(
    entry: &str,
) -> Option<Box<dyn age::Recipient>> {
    Some(Box::new(entry.parse::<R>().ok()?))
}
