//! Stanzas, the lines of a header and the messages of the plugin protocol.

use age_core::format::read::age_stanza;
pub use age_core::format::{FileKey, Stanza};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use zeroize::Zeroizing;

use super::origin::LINE_BYTES;

pub fn encode(bytes: &[u8]) -> String {
    BASE64_STANDARD_NO_PAD.encode(bytes)
}

pub fn decode(text: impl AsRef<[u8]>) -> Option<Vec<u8>> {
    BASE64_STANDARD_NO_PAD.decode(text).ok()
}

/// The first stanza of `text`, and what follows it.
pub fn parse(text: &[u8]) -> Option<(Stanza, &[u8])> {
    let (rest, stanza) = age_stanza(text).ok()?;
    Some((stanza.into(), rest))
}

/// A stanza's text. `start` and `args` make its first line. A plugin's may hold secrets.
pub fn format(start: &str, args: &[String], body: &[u8]) -> Zeroizing<String> {
    let args_len: usize = args.iter().map(|arg| arg.len() + 1).sum();
    let mut text = Zeroizing::new(String::with_capacity(
        start.len() + args_len + 2 * body.len() + 8,
    ));
    text.extend(["-> ", start]);
    text.extend(args.iter().flat_map(|arg| [" ", arg]));
    text.push('\n');
    // The last line is short, even if that makes it empty.
    let (lines, last) = body.as_chunks::<LINE_BYTES>();
    for line in lines.iter().map(|line| &line[..]).chain([last]) {
        BASE64_STANDARD_NO_PAD.encode_string(line, &mut text);
        text.push('\n');
    }
    text
}

/// `None` if `bytes` have another length.
pub fn file_key(bytes: &[u8]) -> Option<FileKey> {
    let bytes: &[u8; 16] = bytes.try_into().ok()?;
    Some(FileKey::init_with_mut(|key| *key = *bytes))
}
