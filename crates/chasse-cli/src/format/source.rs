//! An age file being read: tells binary from armor, and both from what only resembles them.

use std::io::{self, BufReader, Cursor, Read};

use super::armor::{self, Utf16};
use super::header::MAGIC;
use crate::error::{Error, Result, Status};

/// Enough for the white space that may precede armor, and its first line, even in UTF-16.
const SNIFF_LEN: u64 = 4096;

pub struct Source {
    pub origin: Origin,
    /// The binary file, with any armor taken off.
    pub reader: BufReader<Box<dyn Read + Send>>,
}

/// Turns offsets in the binary file into places in the file that the user has.
#[derive(Clone)]
pub struct Origin {
    pub name: String,
    pub armor: Option<armor::Layout>,
}

impl Origin {
    pub fn place(&self, offset: u64) -> String {
        match &self.armor {
            Some(layout) => layout.place(offset),
            None => format!("offset {offset}"),
        }
    }

    pub fn damaged(&self, offset: u64, cause: &str) -> Error {
        self.refuse(
            &format!("is damaged at {}: {cause}", self.place(offset)),
            "restore it from another copy",
        )
    }

    pub fn cut_short(&self, offset: u64) -> Error {
        self.refuse(
            &format!("is cut short at {}", self.place(offset)),
            "copy or download it again, and check that whatever wrote it finished",
        )
    }

    pub fn mangled(&self, how: &str) -> Error {
        self.refuse(
            &format!("was mangled by a shell's text redirection or a text-mode transfer: {how}"),
            "go back to the original; encrypt with -o instead of >, or to text with -a",
        )
    }

    pub fn refuse(&self, predicate: &str, hint: &str) -> Error {
        Error::new(Status::Damaged, format!("{} {predicate}", self.name), hint)
    }
}

impl Source {
    pub fn open(name: &str, mut file: impl Read + Send + 'static) -> Result<Self> {
        let mut start = Vec::new();
        (&mut file).take(SNIFF_LEN).read_to_end(&mut start)?;
        let mut origin = Origin {
            name: name.into(),
            armor: None,
        };
        let reader: Box<dyn Read + Send> = if start.starts_with(MAGIC) {
            Box::new(Cursor::new(start).chain(file))
        } else {
            let (mark_len, utf16) = match start[..] {
                [0xff, 0xfe, ..] => (2, Some(Utf16::Little)),
                [0xfe, 0xff, ..] => (2, Some(Utf16::Big)),
                [0xef, 0xbb, 0xbf, ..] => (3, None),
                _ => (0, None),
            };
            let mut text = Vec::new();
            armor::ascii(&start[mark_len..], utf16).read_to_end(&mut text)?;
            let layout = armor::Layout::find(&text, mark_len, utf16)
                .ok_or_else(|| diagnose(&origin, &text, utf16))?;
            let mut start = Cursor::new(start);
            start.set_position(layout.begin);
            origin.armor = Some(layout);
            let text = armor::ascii(start.chain(file), utf16);
            Box::new(armor::Decoder::new(text, origin.clone()))
        };
        Ok(Self {
            origin,
            reader: BufReader::new(reader),
        })
    }
}

fn diagnose(origin: &Origin, text: &[u8], utf16: Option<Utf16>) -> Error {
    if text.is_empty() {
        origin.refuse("is empty", "check that whatever wrote it succeeded")
    } else if text.starts_with(MAGIC) {
        origin.mangled(match utf16 {
            Some(_) => "it was converted to UTF-16, as PowerShell does",
            None => "a byte-order mark was put before it, as PowerShell does",
        })
    } else if MAGIC.starts_with(text) {
        origin.cut_short(text.len() as u64)
    } else {
        origin.refuse(
            "is not an age file: at offset 0 it has neither an age header nor armor",
            "check the name; armor must start at the line -----BEGIN AGE ENCRYPTED FILE-----",
        )
    }
}

/// Reads until `buffer` is full, the input ends or it fails, and says how far it got either way.
pub(super) fn fill(reader: &mut impl Read, buffer: &mut [u8]) -> (usize, io::Result<()>) {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) => return (filled, Err(error)),
        }
    }
    (filled, Ok(()))
}
