//! Key files as editors really save them: any line ending, a byte-order mark, UTF-16, stray space.

use std::io::Read;
use std::path::Path;

use zeroize::Zeroizing;

use crate::error::{Error, Result, Status};
use crate::input::Input;

const MAX_LEN: u64 = 8 << 20;

pub struct KeyFile {
    pub name: String,
    pub bytes: Zeroizing<Vec<u8>>,
}

impl KeyFile {
    pub fn read(path: &Path) -> Result<Self> {
        // Keys are written in capitals, unlike a file such as age-secret-key-old.txt.
        let typed = path.to_string_lossy();
        if holds_secret(&typed) && typed.contains(char::is_uppercase) && !path.exists() {
            return Err(Error::new(
                Status::BadKey,
                "a secret key was given where the name of a file belongs",
                "save the key in a file and name that; other users can see your arguments",
            ));
        }
        let unusable = |error: Error| error.with_status(Status::BadKey);
        let input = Input::open(path).map_err(unusable)?;
        input.announce_keyboard();
        let name = input.name().to_owned();
        // A vector that grows leaves unwiped copies behind.
        let capacity = input.len().unwrap_or(1 << 16).min(MAX_LEN) + 1;
        let mut bytes = Zeroizing::new(Vec::with_capacity(capacity as usize));
        let outcome = input.take(MAX_LEN + 1).read_to_end(&mut bytes);
        if outcome.map_err(|error| unusable(error.into()))? as u64 > MAX_LEN {
            return Err(Error::new(
                Status::BadKey,
                format!(
                    "{name} is beyond the limit of {} MiB for a key file",
                    MAX_LEN >> 20
                ),
                "check that the key and the data haven't changed places",
            ));
        }
        Ok(Self { name, bytes })
    }

    /// The text, with U+FFFD for what can't be decoded: comments may be in any encoding.
    pub fn text(&self) -> Zeroizing<String> {
        let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
            let mut text = String::with_capacity(2 * bytes.len());
            let characters = char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit));
            text.extend(characters.map(|found| found.unwrap_or(char::REPLACEMENT_CHARACTER)));
            text
        };
        Zeroizing::new(match &self.bytes[..] {
            [0xff, 0xfe, rest @ ..] | rest @ [1..=255, 0, ..] => utf16(rest, u16::from_le_bytes),
            [0xfe, 0xff, rest @ ..] | rest @ [0, 1..=255, ..] => utf16(rest, u16::from_be_bytes),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
        })
    }
}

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

/// The entries of `text` as a cleanly saved file, for parsers that take nothing else.
pub fn clean(text: &str) -> Zeroizing<String> {
    let mut clean = Zeroizing::new(String::with_capacity(text.len() + 1));
    for (_, entry) in entries(text) {
        clean.extend([entry, "\n"]);
    }
    clean
}
