//! Key files as editors really save them: any line ending, a byte-order mark, UTF-16, stray space.

use age_core::primitives::bech32_decode;
use zeroize::Zeroizing;

use crate::error::{KeyProblem, Result};

/// The most recipients of a file, and the most identities in a key file.
pub const MAX_KEYS: usize = 2000;
/// The longest file of identities, of recipients or of a passphrase, in bytes.
pub const MAX_KEY_FILE_LEN: usize = 8 << 20;

/// A file's text, with U+FFFD for what can't be decoded: comments may be in any encoding.
pub fn decode(name: &str, bytes: &[u8]) -> Result<Zeroizing<String>> {
    if bytes.len() > MAX_KEY_FILE_LEN {
        return Err(KeyProblem::BeyondLimit("8 MiB for a key file").in_file(name));
    }
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let mut text = String::with_capacity(2 * bytes.len());
        let characters = char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit));
        text.extend(characters.map(|found| found.unwrap_or(char::REPLACEMENT_CHARACTER)));
        text
    };
    Ok(Zeroizing::new(match bytes {
        [0xff, 0xfe, rest @ ..] | rest @ [1..=255, 0, ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] | rest @ [0, 1..=255, ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
    }))
}

/// Whether `text` seems to hold a secret key, even a mistyped one, and so must not be shown.
pub fn holds_secret(text: &str) -> bool {
    let text = Zeroizing::new(text.to_ascii_uppercase());
    let is_plugin_key = text.contains("AGE-PLUGIN-") && text.contains("-1");
    is_plugin_key || text.contains("AGE-SECRET-KEY-") || text.contains("PRIVATE KEY-----")
}

/// Removes white space, and the invisible characters that pasting and joining files leave.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\x1a'))
}

/// The lines that say something, numbered from 1, without their comments.
pub fn entries(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let entries = lines.map(|line| trim(line.split_once('#').map_or(line, |(entry, _)| entry)));
    (1..).zip(entries).filter(|(_, entry)| !entry.is_empty())
}

/// A Bech32 string's prefix, in lower case, and its data.
pub fn bech32(text: &str) -> Option<(String, Zeroizing<Vec<u8>>)> {
    let parts = |prefix: bech32::Hrp, data: bech32::primitives::decode::ByteIter| {
        Ok((prefix.to_lowercase(), Zeroizing::new(data.collect())))
    };
    bech32_decode(text, drop, |_| Ok(()), parts).ok()
}
