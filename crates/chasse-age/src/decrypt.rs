//! Reading a file.

use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use crate::callbacks::Callbacks;
use crate::error::{Damage, Error, Fault, Result};
use crate::format::buffer::Buffer;
use crate::format::chunks::Chunks;
use crate::format::header::{Header, NONCE_LEN};
use crate::format::origin::Origin;
use crate::format::payload::{self, CHUNK_LEN, Open, SEALED_CHUNK_LEN};
use crate::format::pipeline::{self, Transform};
use crate::format::source::Source;
use crate::format::stanza::FileKey;
use crate::keys::identity::{self, Identity};
use crate::keys::passphrase;

/// A file whose header has been read, and which awaits a key.
pub struct Decryptor<R> {
    header: Header,
    source: BufReader<Source<R>>,
}

/// The parts of a file, in bytes. They add up to its length, and are true if it decrypts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// The stanzas and their MAC.
    pub header: u64,
    /// What armor adds.
    pub armor: u64,
    /// The nonce and the chunks' tags.
    pub overhead: u64,
    /// The plaintext.
    pub payload: u64,
}

impl<R: Read> Decryptor<R> {
    /// Reads the header of a file, binary or armored, that starts at `input`'s present position.
    pub fn new(input: R) -> Result<Self> {
        let source = Source::open(input)?;
        let origin = source.origin;
        let mut source = BufReader::new(source);
        let header = Header::read(&mut source, origin)?;
        Ok(Self { header, source })
    }

    /// The header, not yet authenticated.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Whether the file is text.
    pub fn is_armored(&self) -> bool {
        matches!(self.header.origin, Origin::Armor { .. })
    }

    /// Measures the file by reading all of it, unless it is binary and `file_len` is given.
    pub fn sizes(mut self, file_len: Option<u64>) -> Result<Sizes> {
        let offset = self.header.payload_offset();
        let (chunks_len, stored_len) = match file_len.filter(|_| !self.is_armored()) {
            Some(len) => (len.saturating_sub(offset), len),
            None => (
                io::copy(&mut self.source, &mut io::sink())?,
                self.source.get_ref().stored_len(),
            ),
        };
        let cut_short = || {
            self.header
                .origin
                .error(offset + chunks_len, Fault::CutShort)
        };
        let payload = payload::text_len(chunks_len).ok_or_else(cut_short)?;
        Ok(Sizes {
            header: offset - NONCE_LEN as u64,
            armor: stored_len - offset - chunks_len,
            overhead: NONCE_LEN as u64 + chunks_len - payload,
            payload,
        })
    }

    /// Opens the file with the first identity that fits, trying those that ask nothing first.
    ///
    /// One that can't be used doesn't stop the others: its error is returned only if none fits.
    pub fn unlock(self, identities: &[Identity], callbacks: &dyn Callbacks) -> Result<Reader<R>> {
        let file_key = identity::unwrap(identities, &self.header, callbacks)?;
        self.into_reader(&file_key.ok_or(Error::NoMatch)?)
    }

    /// Opens a file that [has a passphrase](Header::has_passphrase), which `callbacks` supply. A
    /// [`Passphrase`](crate::Passphrase) supplies itself.
    pub fn unlock_with_passphrase(self, callbacks: &dyn Callbacks) -> Result<Reader<R>> {
        let file_key = passphrase::unwrap(&self.header, None, callbacks)?;
        self.into_reader(&file_key.ok_or(Error::NoMatch)?)
    }

    fn into_reader(self, file_key: &FileKey) -> Result<Reader<R>> {
        Ok(Reader {
            open: Open::new(&self.header, file_key)?,
            chunks: Chunks::new(self.source),
            sealed: Buffer::default(),
            text: Buffer::default(),
            loaded: 0..0,
            position: 0,
            damage: None,
        })
    }
}

/// Reads a file's plaintext, and gives out only what it has authenticated.
///
/// In a binary file, seeking reads just the chunks that are then wanted, so it can pass over
/// damage. Armor is decoded again from its start for each seek backwards.
pub struct Reader<R> {
    open: Open,
    chunks: Chunks<BufReader<Source<R>>>,
    sealed: Buffer,
    text: Buffer,
    /// The part of the plaintext that `text` holds. It ends where the next chunk starts.
    loaded: Range<u64>,
    position: u64,
    /// What lies at the end of `loaded`, and stays there until a seek.
    damage: Option<Damage>,
}

impl<R: Read> Reader<R> {
    /// Decrypts the rest to `output` on up to `threads` threads, this one included, flushes it, and
    /// returns the length of the whole plaintext.
    ///
    /// After a failure, `output` holds a true but incomplete start. The call then waits for a read
    /// that another thread has begun, so an input that may be silent for long should return
    /// [`ErrorKind::Interrupted`] now and then.
    pub fn copy_to(self, output: impl Write + Send, threads: usize) -> Result<u64>
    where
        R: Send,
    {
        self.copy_part_to(0, u64::MAX, output, threads)
    }

    /// Like [`copy_to`](Self::copy_to), but drops the next `skip` bytes, and writes at most `len`.
    ///
    /// Returns how far the plaintext was authenticated, which is its length if it ends first.
    pub fn copy_part_to(
        mut self,
        skip: u64,
        len: u64,
        output: impl Write + Send,
        threads: usize,
    ) -> Result<u64>
    where
        R: Send,
    {
        let start = self.position.saturating_add(skip);
        let range = start..start.saturating_add(len);
        // Even an empty part reads a chunk, so that it doesn't succeed on a file that has none.
        let end = range
            .end
            .div_ceil(CHUNK_LEN as u64)
            .max(self.loaded.start / CHUNK_LEN as u64 + 1);
        let mut window = Window {
            output,
            range,
            position: self.loaded.start,
        };
        window.write_all(&self.text[..(self.loaded.end - self.loaded.start) as usize])?;
        if let Some(damage) = self.damage {
            return Err(Error::Damaged(damage));
        }
        pipeline::run(&self.open, &mut self.chunks, end, &mut window, threads)?;
        window.flush()?;
        Ok(window.position)
    }

    /// Opens chunks until one holds `position`, and says whether one does.
    fn load(&mut self) -> io::Result<bool> {
        while self.position >= self.loaded.end {
            if let Some(damage) = &self.damage {
                return Err(Error::Damaged(damage.clone()).into());
            }
            self.sealed.make_room(SEALED_CHUNK_LEN + 1)?;
            self.text.make_room(CHUNK_LEN)?;
            let Some(batch) = self.chunks.take(&mut self.sealed, SEALED_CHUNK_LEN)? else {
                return Ok(false);
            };
            let (count, outcome) = self.open.apply_to_all(&batch, &self.sealed, &mut self.text);
            self.loaded = self.loaded.end..self.loaded.end + count as u64;
            match outcome {
                Err(Error::Damaged(damage)) => self.damage = Some(damage),
                outcome => outcome?,
            }
        }
        Ok(true)
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() || !self.load()? {
            return Ok(0);
        }
        let index = |offset| (offset - self.loaded.start) as usize;
        let count = (&self.text[index(self.position)..index(self.loaded.end)]).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Makes the next chunk the one that holds `target`, or else the last: only that one can show
    /// that `target` is past the end of an intact file.
    fn aim_at(&mut self, target: u64) -> io::Result<()> {
        let (offset, sealed_len) = (self.open.payload_offset, SEALED_CHUNK_LEN as u64);
        // If the input fails to move, its position is unknown, and nothing more can be read.
        self.damage = Some(
            self.open
                .origin
                .damage(offset, Fault::Malformed("a seek failed")),
        );
        self.loaded = 0..0;
        let source = &mut self.chunks.reader;
        let last = source.seek(SeekFrom::End(0))?.saturating_sub(offset + 1) / sealed_len;
        let index = last.min(target / CHUNK_LEN as u64);
        source.seek(SeekFrom::Start(offset + index * sealed_len))?;
        self.chunks.restart(index);
        let start = index * CHUNK_LEN as u64;
        (self.loaded, self.position, self.damage) = (start..start, target, None);
        Ok(())
    }
}

impl<R: Read + Seek> Seek for Reader<R> {
    /// Seeking from the end authenticates the last chunk, and so the length.
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let target = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
            SeekFrom::End(distance) => {
                let position = self.position;
                self.aim_at(u64::MAX)?;
                let loaded = self.load();
                let len = self.loaded.end;
                self.aim_at(position).and(loaded)?;
                len.checked_add_signed(distance)
            }
        };
        let target = target.ok_or(ErrorKind::InvalidInput)?;
        if target != self.position && !self.loaded.contains(&target) {
            self.aim_at(target)?;
        }
        self.position = target;
        Ok(target)
    }
}

/// Passes on the part of a stream that lies in `range`.
struct Window<W> {
    output: W,
    range: Range<u64>,
    /// Where in the stream the next byte written belongs.
    position: u64,
}

impl<W: Write> Write for Window<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len() as u64;
        let index = |bound: u64| bound.saturating_sub(self.position).min(len) as usize;
        self.output
            .write_all(&bytes[index(self.range.start)..index(self.range.end)])?;
        self.position += len;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
