//! The header, through the `age` crate, which keeps the file key to itself unless asked this way.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io::{self, BufRead, Read};
use std::iter;

use age::secrecy::ExposeSecret;
use age::{DecryptError, Decryptor, EncryptError, Encryptor};
use age_core::format::{FileKey, Stanza, read::age_stanza};
use age_core::primitives::hkdf_into;
use chasse::ChaCha20Poly1305;
use zeroize::Zeroizing;

use super::{Origin, Source};
use crate::error::{Error, Result, Status, one_line};

pub const MAGIC: &[u8] = b"age-encryption.org/";
const VERSION_LINE: &[u8] = b"age-encryption.org/v1\n";
const MAC_PREFIX: &[u8] = b"---";
const NONCE_LEN: usize = 16;

const MAX_LEN: usize = 4 << 20;
const MAX_STANZAS: usize = 2048;
const MAX_STANZA_ARGUMENTS: usize = 64;

pub struct Header {
    /// Everything through the end of the MAC line.
    text: Vec<u8>,
    nonce: [u8; NONCE_LEN],
    pub stanzas: Vec<Stanza>,
    pub origin: Origin,
}

impl Header {
    /// Consumes exactly the header and the payload's nonce.
    pub fn read(source: &mut Source) -> Result<Self> {
        let origin = source.origin.clone();
        let (text, mac_offset) = read_text(&mut source.reader, &origin)?;
        let stanzas = parse_stanzas(&text, mac_offset, &origin)?;
        let mut nonce = Vec::new();
        (&mut source.reader)
            .take(NONCE_LEN as u64)
            .read_to_end(&mut nonce)?;
        let end = (text.len() + nonce.len()) as u64;
        let header = Self {
            nonce: nonce.try_into().map_err(|_| origin.cut_short(end))?,
            text,
            stanzas,
            origin,
        };
        if header.stanzas.len() > 1 && header.stanzas.iter().any(|stanza| stanza.tag == "scrypt") {
            return Err(header.malformed("a passphrase must be the header's only recipient"));
        }
        if header.decryptor().is_err() {
            let cause = "the header's last line is malformed";
            return Err(header.origin.damaged(mac_offset as u64, cause));
        }
        Ok(header)
    }

    pub fn payload_offset(&self) -> u64 {
        (self.text.len() + NONCE_LEN) as u64
    }

    /// The stanza of a file that was encrypted with a passphrase.
    pub fn passphrase_stanza(&self) -> Option<&Stanza> {
        self.stanzas.first().filter(|stanza| stanza.tag == "scrypt")
    }

    pub fn malformed(&self, cause: &str) -> Error {
        self.origin.damaged(VERSION_LINE.len() as u64, cause)
    }

    /// The payload's cipher, or `None` if the file is not for `identity`.
    pub fn unlock(&self, identity: &dyn age::Identity) -> Result<Option<ChaCha20Poly1305>> {
        let file_key = match identity.unwrap_stanzas(&self.stanzas) {
            Some(Ok(file_key)) => file_key,
            None | Some(Err(DecryptError::DecryptionFailed)) => return Ok(None),
            Some(Err(DecryptError::InvalidHeader)) => {
                return Err(self.malformed("a recipient in the header is malformed"));
            }
            Some(Err(error)) => {
                let cause = format!("cannot unlock {}: {}", self.origin.name, one_line(error));
                return Err(plugin_failure(cause));
            }
        };
        // Only the MAC proves that the header is as its author wrote it.
        let known: &dyn age::Identity = &KnownKey(&file_key);
        match self
            .decryptor()
            .and_then(|header| header.decrypt(iter::once(known)))
        {
            Ok(_) => Ok(Some(payload_cipher(&file_key, &self.nonce))),
            Err(_) => Err(self.origin.damaged(0, "the header fails its MAC check")),
        }
    }

    fn decryptor(&self) -> std::result::Result<Decryptor<AtOnce<'_>>, DecryptError> {
        Decryptor::new_buffered(AtOnce {
            text: &self.text,
            nonce: &self.nonce,
        })
    }
}

/// A new header with its nonce, and the cipher for the payload that must follow it.
pub fn create(recipients: &[Box<dyn age::Recipient>]) -> Result<(Vec<u8>, ChaCha20Poly1305)> {
    let witness = Witness {
        recipient: recipients
            .first()
            .expect("callers refuse an empty list")
            .as_ref(),
        file_key: RefCell::new(None),
    };
    let others = recipients[1..].iter().map(Box::as_ref);
    let encryptor = Encryptor::with_recipients(iter::once(&witness as _).chain(others))
        .map_err(explain_refusal)?;
    let mut bytes = Vec::new();
    // Never `finish` this writer: it would seal an empty chunk under the key that we go on to use.
    drop(encryptor.wrap_output(&mut bytes)?);

    // Reading it back finds the nonce, and ensures that we write no file that we would refuse.
    let written = Source::open("the new header", io::Cursor::new(bytes.clone()))
        .and_then(|mut source| Header::read(&mut source))
        .map_err(|error| Error::new(Status::BadKey, error.to_string(), "name fewer recipients"))?;
    assert_eq!(
        written.payload_offset(),
        bytes.len() as u64,
        "only the nonce follows a header"
    );
    let file_key = witness
        .file_key
        .take()
        .expect("every recipient is shown the key");
    Ok((bytes, payload_cipher(&file_key, &written.nonce)))
}

fn explain_refusal(error: EncryptError) -> Error {
    match &error {
        EncryptError::IncompatibleRecipients { l_labels, r_labels }
            if l_labels.contains("postquantum") != r_labels.contains("postquantum") =>
        {
            Error::new(
                Status::BadKey,
                "post-quantum and classic recipients cannot share a file",
                "name recipients of one kind: the file would be only as strong as the weakest",
            )
        }
        _ => plugin_failure(format!(
            "cannot encrypt to these recipients: {}",
            one_line(error)
        )),
    }
}

fn plugin_failure(cause: String) -> Error {
    Error::new(
        Status::BadKey,
        cause,
        "check the key, its plugin and any device that it needs",
    )
}

fn payload_cipher(file_key: &FileKey, nonce: &[u8; NONCE_LEN]) -> ChaCha20Poly1305 {
    let mut key = Zeroizing::new([0; chasse::KEY_LEN]);
    hkdf_into(nonce, b"payload", file_key.expose_secret(), &mut key);
    ChaCha20Poly1305::new(&key)
}

/// The header's text, and the offset of its MAC line.
fn read_text(reader: &mut impl BufRead, origin: &Origin) -> Result<(Vec<u8>, usize)> {
    let mut text = Vec::new();
    loop {
        let start = text.len();
        reader
            .take((MAX_LEN - start) as u64)
            .read_until(b'\n', &mut text)?;
        let line = &text[start..];
        if start == 0 && !VERSION_LINE.starts_with(line) {
            return Err(explain_version(line, origin));
        } else if !line.ends_with(b"\n") {
            return Err(match text.len() {
                MAX_LEN => over_limit(origin, &format!("{} MiB", MAX_LEN >> 20)),
                end => origin.cut_short(end as u64),
            });
        } else if line.starts_with(MAC_PREFIX) {
            return Ok((text, start));
        }
    }
}

fn explain_version(line: &[u8], origin: &Origin) -> Error {
    match line.strip_prefix(MAGIC) {
        Some(version) if version.starts_with(b"v1\r") => {
            origin.mangled("its line endings were changed to CRLF")
        }
        Some(version) => origin.refuse(
            &format!(
                "has a header of the unknown version '{:.20}' at {}",
                String::from_utf8_lossy(version).trim_end(),
                origin.place(0),
            ),
            "chasse reads age v1; try a newer program, or another copy of the file",
        ),
        None => origin.damaged(0, "there is no age header"),
    }
}

/// Stricter than `Decryptor`, which forgives two forms that the format forbids.
fn parse_stanzas(text: &[u8], end: usize, origin: &Origin) -> Result<Vec<Stanza>> {
    let mut stanzas = Vec::new();
    let mut rest = &text[VERSION_LINE.len()..];
    while stanzas.is_empty() || text.len() - rest.len() < end {
        let first_line = rest.iter().take_while(|&&byte| byte != b'\n');
        if first_line.filter(|&&byte| byte == b' ').count() > MAX_STANZA_ARGUMENTS {
            return Err(over_limit(
                origin,
                &format!("{MAX_STANZA_ARGUMENTS} arguments a stanza"),
            ));
        } else if stanzas.len() == MAX_STANZAS {
            return Err(over_limit(origin, &format!("{MAX_STANZAS} stanzas")));
        }
        let offset = (text.len() - rest.len()) as u64;
        let malformed = |_| origin.damaged(offset, "a recipient in the header is malformed");
        let stanza;
        (rest, stanza) = age_stanza(rest).map_err(malformed)?;
        stanzas.push(stanza.into());
    }
    Ok(stanzas)
}

fn over_limit(origin: &Origin, limit: &str) -> Error {
    origin.refuse(
        &format!("has a header beyond the limit of {limit}"),
        "it is probably damaged; restore it from another copy",
    )
}

fn duplicate(file_key: &FileKey) -> FileKey {
    FileKey::init_with_mut(|copy| *copy = *file_key.expose_secret())
}

/// A recipient that keeps a copy of the file key that it is asked to wrap.
struct Witness<'a> {
    recipient: &'a dyn age::Recipient,
    file_key: RefCell<Option<FileKey>>,
}

impl age::Recipient for Witness<'_> {
    fn wrap_file_key(
        &self,
        file_key: &FileKey,
    ) -> std::result::Result<(Vec<Stanza>, HashSet<String>), EncryptError> {
        self.file_key.replace(Some(duplicate(file_key)));
        self.recipient.wrap_file_key(file_key)
    }
}

/// An identity that answers with a file key found earlier.
struct KnownKey<'a>(&'a FileKey);

impl age::Identity for KnownKey<'_> {
    fn unwrap_stanza(&self, _: &Stanza) -> Option<std::result::Result<FileKey, DecryptError>> {
        Some(Ok(duplicate(self.0)))
    }
}

/// Hands `Decryptor` the whole header as one line. It parses afresh after each, in quadratic time.
struct AtOnce<'a> {
    text: &'a [u8],
    nonce: &'a [u8],
}

impl Read for AtOnce<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for AtOnce<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(if self.text.is_empty() {
            self.nonce
        } else {
            self.text
        })
    }

    fn consume(&mut self, count: usize) {
        let part = if self.text.is_empty() {
            &mut self.nonce
        } else {
            &mut self.text
        };
        part.consume(count);
    }

    fn read_until(&mut self, _: u8, line: &mut Vec<u8>) -> io::Result<usize> {
        self.text.read_to_end(line)
    }
}
