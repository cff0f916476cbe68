//! Decrypted text on a terminal: binary data is refused, and control characters are escaped.

use std::io::{self, Write};
use std::mem;

use crate::error::{Error, Status};
use crate::terminal;

pub struct Screen<W> {
    terminal: W,
    /// The start of a character, or a carriage return, that the next bytes may complete.
    pending: Vec<u8>,
    /// Whether control characters count as binary, as they do for age.
    pub is_strict: bool,
}

impl<W: Write> Screen<W> {
    pub fn new(terminal: W) -> Self {
        Self {
            terminal,
            pending: Vec::new(),
            is_strict: false,
        }
    }

    pub fn show(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.pending.extend_from_slice(bytes);
        let complete = match str::from_utf8(&self.pending) {
            Ok(text) => text.strip_suffix('\r').unwrap_or(text).len(),
            Err(error) if error.error_len().is_none() => error.valid_up_to(),
            Err(_) => self.pending.len(),
        };
        let rest = self.pending.split_off(complete);
        let ready = mem::replace(&mut self.pending, rest);
        self.terminal
            .write_all(displayable(&ready, self.is_strict)?.as_bytes())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.terminal
            .write_all(displayable(&self.pending, self.is_strict)?.as_bytes())
    }
}

fn displayable(bytes: &[u8], is_strict: bool) -> Result<String, Error> {
    let is_binary = |c: char| c == '\0' || is_strict && c.is_control() && !"\n\r\t".contains(c);
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains(is_binary));
    let text = text.ok_or_else(|| {
        Error::new(
            Status::File,
            "the decrypted data is binary, and would go to a terminal",
            "name a file with -o, or insist with `-o -`",
        )
    })?;
    let escape_line = |line: &str| {
        line.split('\t')
            .map(terminal::escape)
            .collect::<Vec<_>>()
            .join("\t")
    };
    let text = text.replace("\r\n", "\n");
    Ok(text
        .split('\n')
        .map(escape_line)
        .collect::<Vec<_>>()
        .join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(pieces: &[&[u8]]) -> io::Result<String> {
        let mut terminal = Vec::new();
        let mut screen = Screen::new(&mut terminal);
        pieces.iter().try_for_each(|piece| screen.show(piece))?;
        screen.finish()?;
        Ok(String::from_utf8(terminal).unwrap())
    }

    #[test]
    fn text_looks_the_same_wherever_it_is_split() {
        let text = "é\t日本\r\n\x1b[2J\rx\r".as_bytes();
        for split in 0..=text.len() {
            let (head, tail) = text.split_at(split);
            assert_eq!(shown(&[head, tail]).unwrap(), "é\t日本\n\\u{1b}[2J\\rx\\r");
        }
    }

    #[test]
    fn binary_data_is_refused() {
        for bytes in [&b"a\0b"[..], b"a\xffb", b"ends mid-character \xe6\x97"] {
            assert!(shown(&[bytes]).is_err(), "{bytes:?}");
        }
    }
}
