//! An age file being read: tells binary from armor, and both from what only resembles them.

use std::io::{self, Read, Seek, SeekFrom};

use super::armor::{BEGIN, Decoder};
use super::origin::{LINE_COLUMNS, Origin};
use crate::error::{Fault, Result};

pub const MAGIC: &[u8] = b"age-encryption.org/";
/// Enough for the white space that may precede armor, and its first line, even in UTF-16.
const SNIFF_LEN: usize = 4096;
const MAX_LEADING_SPACE: usize = 1024;

/// How two bytes make a character, in UTF-16.
type Utf16 = fn([u8; 2]) -> u16;

/// Reads as the binary file, with any armor taken off.
pub struct Source<R> {
    pub origin: Origin,
    stored: Stored<R>,
    /// The decoder, and the stored offset of the first marker.
    armor: Option<(Decoder, u64)>,
    position: u64,
}

/// The file as it is stored, but at one byte a character.
struct Stored<R> {
    reader: R,
    /// How many bytes have come from `reader`, which may not have been at its own start.
    taken: u64,
    /// Taken, but not yet passed on.
    held: Vec<u8>,
    utf16: Option<Utf16>,
}

impl<R: Read> Source<R> {
    pub fn open(mut reader: R) -> Result<Self> {
        let mut held = Vec::with_capacity(SNIFF_LEN);
        let taken = (&mut reader)
            .take(SNIFF_LEN as u64)
            .read_to_end(&mut held)? as u64;
        let mut stored = Stored {
            reader,
            taken,
            held,
            utf16: None,
        };
        let (mut origin, mut armor) = (Origin::Binary, None);
        if !stored.held.starts_with(MAGIC) {
            let begin;
            (origin, begin) = stored.find_armor()?;
            armor = Some((Decoder::new(origin), begin));
        }
        Ok(Self {
            origin,
            stored,
            armor,
            position: 0,
        })
    }

    /// How much of the stored file has been read.
    pub fn stored_len(&self) -> u64 {
        self.stored.taken
    }
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = match &mut self.armor {
            Some((decoder, _)) => decoder.read(&mut self.stored, buffer)?,
            None => self.stored.read(buffer)?,
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl<R: Read + Seek> Seek for Source<R> {
    /// Armor's lines may end in either way, so a place in it is found only by decoding up to it.
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let offset = match target {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(0) => u64::MAX,
            _ => return Err(io::ErrorKind::Unsupported.into()),
        };
        if let Some((decoder, begin)) = &mut self.armor {
            if offset < self.position {
                self.stored.seek(*begin)?;
                (*decoder, self.position) = (Decoder::new(self.origin), 0);
            }
            let distance = offset - self.position;
            io::copy(&mut self.by_ref().take(distance), &mut io::sink())?;
        } else {
            self.position = self.stored.seek(offset)?;
        }
        Ok(self.position)
    }
}

impl<R> Stored<R> {
    /// Skips to the first marker, and returns the armor's layout and that marker's offset.
    fn find_armor(&mut self) -> Result<(Origin, u64)> {
        let (mark_len, utf16): (_, Option<Utf16>) = match self.held[..] {
            [0xff, 0xfe, ..] => (2, Some(u16::from_le_bytes)),
            [0xfe, 0xff, ..] => (2, Some(u16::from_be_bytes)),
            [0xef, 0xbb, 0xbf, ..] => (3, None),
            _ => (0, None),
        };
        let (width, text): (_, Vec<u8>) = match utf16 {
            Some(unit) => (2, narrow(&self.held[mark_len..], unit).collect()),
            None => (1, self.held[mark_len..].into()),
        };
        let (space, armor) = text.split_at(text.len() - text.trim_ascii_start().len());
        let rest = armor.strip_prefix(BEGIN.as_bytes());
        let Some(rest) = rest.filter(|_| space.len() <= MAX_LEADING_SPACE) else {
            let (at, fault) = match utf16 {
                _ if text.is_empty() => (0, Fault::Empty),
                _ if MAGIC.starts_with(&text) => (text.len(), Fault::CutShort),
                _ if !text.starts_with(MAGIC) => (0, Fault::NotAge),
                Some(_) => (
                    0,
                    Fault::Mangled("it was converted to UTF-16, as PowerShell does"),
                ),
                None => (
                    0,
                    Fault::Mangled("a byte-order mark was put before it, as PowerShell does"),
                ),
            };
            return Err(Origin::Binary.error(at as u64, fault));
        };
        let begin = mark_len + space.len() * width;
        let ending_len = if rest.starts_with(b"\r") { 2 } else { 1 };
        let origin = Origin::Armor {
            offset: (begin + (BEGIN.len() + ending_len) * width) as u64,
            line: space.iter().filter(|&&byte| byte == b'\n').count() as u64 + 2,
            line_len: ((LINE_COLUMNS + ending_len) * width) as u64,
        };
        self.held.drain(..begin);
        self.utf16 = utf16;
        Ok((origin, begin as u64))
    }
}

impl<R: Seek> Stored<R> {
    /// Goes to `offset`, or with `u64::MAX` to the end, and returns where it is.
    fn seek(&mut self, offset: u64) -> io::Result<u64> {
        let start = self.reader.stream_position()?.saturating_sub(self.taken);
        let target = match offset {
            u64::MAX => SeekFrom::End(0),
            _ => SeekFrom::Start(start.saturating_add(offset)),
        };
        self.taken = self.reader.seek(target)?.saturating_sub(start);
        self.held.clear();
        Ok(self.taken)
    }
}

impl<R: Read> Read for Stored<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let width = if self.utf16.is_some() { 2 } else { 1 };
        while self.held.len() < width {
            let count = self.reader.read(buffer)?;
            self.taken += count as u64;
            if count == 0 || self.utf16.is_none() {
                return Ok(count);
            }
            self.held.extend(&buffer[..count]);
        }
        let count = buffer.len().min(self.held.len() / width);
        match self.utf16 {
            Some(unit) => (buffer.iter_mut().zip(narrow(&self.held, unit)))
                .for_each(|(place, byte)| *place = byte),
            None => buffer[..count].copy_from_slice(&self.held[..count]),
        }
        self.held.drain(..count * width);
        Ok(count)
    }
}

/// UTF-16 at one byte a character. What doesn't fit becomes `?`, which armor refuses.
fn narrow(wide: &[u8], unit: Utf16) -> impl Iterator<Item = u8> {
    let units = wide.as_chunks().0.iter();
    units.map(move |&pair| u8::try_from(unit(pair)).unwrap_or(b'?'))
}
