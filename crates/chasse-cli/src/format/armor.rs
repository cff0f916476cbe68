//! Reading armor. The `age` crate decodes it; this adds bounds, positions and Windows' encodings.

use std::io::{self, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use age::armor::ArmoredReader;

use super::source::{Origin, fill};
use crate::error::Error;

pub const BEGIN: &str = "-----BEGIN AGE ENCRYPTED FILE-----";
const LINE_COLUMNS: u64 = 64;
const LINE_BYTES: u64 = 48;
const MAX_LEADING_SPACE: usize = 1024;

#[derive(Clone, Copy)]
pub enum Utf16 {
    Little,
    Big,
}

/// Where the armor's lines lie in the file.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The offset of the first marker.
    pub begin: u64,
    lines_before: u64,
    line_end_len: u64,
    character_len: u64,
}

impl Layout {
    /// Looks for the first marker in `text`, which followed a byte-order mark of `mark_len` bytes.
    pub fn find(text: &[u8], mark_len: usize, utf16: Option<Utf16>) -> Option<Self> {
        let (space, armor) = text.split_at(text.len() - text.trim_ascii_start().len());
        let rest = armor.strip_prefix(BEGIN.as_bytes())?;
        let character_len = if utf16.is_some() { 2 } else { 1 };
        (space.len() <= MAX_LEADING_SPACE).then(|| Self {
            begin: mark_len as u64 + space.len() as u64 * character_len,
            lines_before: space.iter().filter(|&&byte| byte == b'\n').count() as u64,
            line_end_len: if rest.starts_with(b"\r") { 2 } else { 1 },
            character_len,
        })
    }

    /// The line that encodes the byte at `offset`.
    pub fn place(&self, offset: u64) -> String {
        let line = offset / LINE_BYTES;
        let characters = BEGIN.len() as u64 + line * LINE_COLUMNS + (line + 1) * self.line_end_len;
        let start = self.begin + characters * self.character_len;
        format!("offset {start} (line {})", self.lines_before + line + 2)
    }

    /// About how many bytes a file of `file_len` bytes encodes.
    pub fn decoded_len(&self, file_len: u64) -> u64 {
        file_len / ((LINE_COLUMNS + self.line_end_len) * self.character_len) * LINE_BYTES
    }
}

/// `reader`'s text at one byte a character. In UTF-16, all but ASCII becomes `?`.
pub fn ascii<R: Read>(reader: R, utf16: Option<Utf16>) -> Ascii<R> {
    Ascii { reader, utf16 }
}

pub struct Ascii<R> {
    reader: R,
    utf16: Option<Utf16>,
}

impl<R: Read> Read for Ascii<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let decode = match self.utf16 {
            None => return self.reader.read(buffer),
            Some(Utf16::Little) => u16::from_le_bytes,
            Some(Utf16::Big) => u16::from_be_bytes,
        };
        let mut wide = vec![0; 2 * buffer.len()];
        let (count, outcome) = fill(&mut self.reader, &mut wide);
        outcome?;
        for (narrow, &unit) in buffer.iter_mut().zip(wide[..count].as_chunks().0) {
            *narrow = u8::try_from(decode(unit))
                .ok()
                .filter(u8::is_ascii)
                .unwrap_or(b'?');
        }
        Ok(count / 2)
    }
}

/// Stops an endless line, which the `age` crate would gather in memory, and notes the file's end.
struct Watch<R> {
    reader: R,
    line_len: usize,
    ended: Arc<AtomicBool>,
}

impl<R: Read> Read for Watch<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const MAX_LINE_LEN: usize = 1 << 16;
        if self.line_len > MAX_LINE_LEN {
            return Err(io::Error::other("a line is longer than 64 characters"));
        }
        let count = self.reader.read(buffer)?;
        match buffer[..count].iter().rev().position(|&byte| byte == b'\n') {
            Some(tail) => self.line_len = tail,
            None => self.line_len += count,
        }
        self.ended.store(count == 0, Ordering::Relaxed);
        Ok(count)
    }
}

pub struct Decoder<R> {
    reader: ArmoredReader<BufReader<Watch<BufReader<R>>>>,
    origin: Origin,
    offset: u64,
    ended: Arc<AtomicBool>,
    /// Held back until the bytes before it have been delivered.
    failure: Option<io::Error>,
}

impl<R: Read> Decoder<R> {
    pub fn new(text: R, origin: Origin) -> Self {
        let ended = Arc::new(AtomicBool::new(false));
        let watch = Watch {
            reader: BufReader::with_capacity(1 << 17, text),
            line_len: 0,
            ended: Arc::clone(&ended),
        };
        Self {
            reader: ArmoredReader::new(watch),
            origin,
            offset: 0,
            ended,
            failure: None,
        }
    }

    fn explain(&self, failure: io::Error) -> Error {
        // The fault is in the line after the last one decoded, even if that was short.
        let offset = self.offset.next_multiple_of(LINE_BYTES);
        let place = self.origin.place(offset);
        match failure.downcast() {
            Ok(explained) => explained,
            Err(_) if self.ended.load(Ordering::Relaxed) => self.origin.refuse(
                &format!("is cut short at {place}: its armor has no END line"),
                "copy it again, down to the line -----END AGE ENCRYPTED FILE-----",
            ),
            Err(cause) => self.origin.refuse(
                &format!("has damaged armor at {place}: {cause}"),
                "copy it again, with nothing indented, rewrapped or added",
            ),
        }
    }
}

impl<R: Read> Read for Decoder<R> {
    /// Fills `buffer`, where the `age` crate would return one line.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        if self.failure.is_none() {
            let outcome;
            (count, outcome) = fill(&mut self.reader, buffer);
            self.offset += count as u64;
            self.failure = outcome.err();
        }
        match self.failure.take_if(|_| count == 0) {
            Some(failure) => Err(self.explain(failure).into()),
            None => Ok(count),
        }
    }
}
