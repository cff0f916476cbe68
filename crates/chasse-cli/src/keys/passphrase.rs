//! Passphrases, from a hidden prompt or a file, and the scrypt work that protects them.

use std::cell::Cell;
use std::io;
use std::path::Path;

use age::scrypt;
use age::secrecy::{ExposeSecret, SecretString};
use chasse::ChaCha20Poly1305;
use zeroize::Zeroizing;

use super::text::KeyFile;
use crate::error::{Error, Result, Status};
use crate::format::header::Header;
use crate::prompt;

/// Fixed, not timed, so that a file made on a fast machine opens on a slow one. It takes 256 MiB.
const WORK_FACTOR: u8 = 18;
/// This takes 4 GiB.
const MAX_WORK_FACTOR: u8 = 22;

pub struct Passphrases {
    from_file: Option<SecretString>,
    used: Cell<bool>,
}

impl Passphrases {
    pub fn new(file: Option<&Path>) -> Result<Self> {
        Ok(Self {
            from_file: file.map(read).transpose()?,
            used: Cell::new(false),
        })
    }

    pub fn has_file(&self) -> bool {
        self.from_file.is_some()
    }

    pub fn has_unused_file(&self) -> bool {
        self.has_file() && !self.used.get()
    }

    /// The passphrase of the existing file called `name`.
    pub fn obtain(&self, name: &str) -> Result<SecretString> {
        self.used.set(true);
        match &self.from_file {
            Some(passphrase) => Ok(passphrase.clone()),
            None => prompt::hidden(&format!("Passphrase for {name}:"))
                .map_err(|error| cannot_ask(name, &error)),
        }
    }

    /// The recipient for a new file.
    pub fn recipient(&self) -> Result<scrypt::Recipient> {
        self.used.set(true);
        let passphrase = self.from_file.clone().map_or_else(choose, Ok)?;
        let mut recipient = scrypt::Recipient::new(passphrase);
        recipient.set_work_factor(WORK_FACTOR);
        Ok(recipient)
    }

    /// Unlocks a file that was encrypted with a passphrase.
    pub fn unlock(&self, header: &Header) -> Result<ChaCha20Poly1305> {
        let name = &header.origin.name;
        let stated = header
            .passphrase_stanza()
            .and_then(|stanza| stanza.args.get(1));
        if let Some(factor) = stated.and_then(|factor| factor.parse::<u64>().ok())
            && factor > MAX_WORK_FACTOR.into()
        {
            return Err(header.origin.refuse(
                &format!("has a header with a scrypt work factor of {factor}, beyond the limit of {MAX_WORK_FACTOR}"),
                "if you trust the file, open it with rage's --max-work-factor",
            ));
        }
        let mut identity = scrypt::Identity::new(self.obtain(name)?);
        identity.set_max_work_factor(MAX_WORK_FACTOR);
        header.unlock(&identity)?.ok_or_else(|| wrong(name))
    }
}

pub fn wrong(name: &str) -> Error {
    Error::new(
        Status::NoMatch,
        format!("the passphrase does not open {name}"),
        "try again; capitals and spaces count",
    )
}

fn cannot_ask(name: &str, error: &io::Error) -> Error {
    Error::new(
        Status::BadKey,
        format!("cannot ask for the passphrase of {name}: {error}"),
        "run this in a terminal, or use --passphrase-file",
    )
}

/// The file's one line. Its spaces count, as they do at a prompt.
fn read(path: &Path) -> Result<SecretString> {
    let file = KeyFile::read(path)?;
    let text = file.text();
    let mut lines = text
        .split(['\r', '\n'])
        .filter(|line| !line.trim().is_empty());
    let problem = match (lines.next(), lines.next()) {
        // Decoding lost something, and different files would give one passphrase.
        _ if text.contains([char::REPLACEMENT_CHARACTER, '\0']) => "is not UTF-8 or UTF-16 text",
        (Some(line), None) => return Ok(line.into()),
        (None, _) => "is empty",
        (Some(_), Some(_)) => "has more than one line",
    };
    Err(Error::new(
        Status::BadKey,
        format!("the passphrase file {} {problem}", file.name),
        "save the passphrase alone on one line, as UTF-8",
    ))
}

fn choose() -> Result<SecretString> {
    let fail = |error| cannot_ask("the new file", &error);
    let passphrase =
        prompt::hidden("Passphrase (leave empty to have one generated):").map_err(fail)?;
    if passphrase.expose_secret().is_empty() {
        let passphrase = generate().map_err(fail)?;
        for text in ["Your passphrase is ", passphrase.expose_secret(), "\n"] {
            prompt::show(text).map_err(fail)?;
        }
        return Ok(passphrase);
    }
    let again = prompt::hidden("The same passphrase again:").map_err(fail)?;
    if again.expose_secret() != passphrase.expose_secret() {
        return Err(Error::new(
            Status::BadKey,
            "the two passphrases differ",
            "try again",
        ));
    }
    Ok(passphrase)
}

/// 125 random bits, in five groups of characters that don't look alike.
fn generate() -> io::Result<SecretString> {
    const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let random = Zeroizing::new(chasse::generate_key().map_err(io::Error::other)?);
    let characters = random[..29]
        .iter()
        .enumerate()
        .map(|(index, &byte)| match index % 6 {
            5 => '-',
            _ => ALPHABET[usize::from(byte % 32)].into(),
        });
    Ok(characters.collect::<String>().into())
}
