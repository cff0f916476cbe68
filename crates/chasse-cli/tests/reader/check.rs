//! What must hold of the file reader on any bytes.
//!
//! `main.rs` and the fuzz target include this file by path, beside the program's `error`, `format`
//! and `terminal` modules.

use std::io::{self, Cursor, Write};
use std::sync::{Arc, LazyLock, Mutex};

use age::armor::{ArmoredWriter, Format};
use age_core::format::{FileKey, Stanza};
use chasse::{ChaCha20Poly1305, TAG_LEN};

use crate::error::{Error, Result, Status};
use crate::format::header::Header;
use crate::format::payload::{CHUNK_LEN, Open, Seal};
use crate::format::pipeline::{Job, Transform};
use crate::format::{self, Source};

const FILE_KEY: [u8; 16] = *b"a fixed file key";
/// With its MAC under `FILE_KEY`, and a nonce.
const HEADER: &[u8] = b"age-encryption.org/v1\n-> fixed stanza\nYm9keQ\n\
    --- M3mL7MKMSCehQAJoXWja4pojXtf9WrrwlucZTUzwDBI\nsixteen of nonce";

/// Reads `data` as a file, then as a recipe for a valid file and for edits to it, since no fuzzer
/// finds its own way past a MAC.
pub fn file_reader(data: &[u8]) {
    read(data);
    let Some((&[shape, extra], edits)) = data.split_first_chunk() else {
        return;
    };
    let chunks = [0, 0, 0, 0, 0, 1, 1, 2][usize::from(shape % 8)];
    let len = chunks * CHUNK_LEN + if shape & 8 == 0 { extra.into() } else { 0 };
    let text: Vec<u8> = (0..len).map(|index| (index % 251) as u8).collect();
    let is_armored = shape & 16 != 0;
    let original = seal(&text, is_armored);

    let mut file = original.clone();
    for &recipe in edits.as_chunks().0.iter().take(8) {
        edit(&mut file, recipe);
    }
    let (released, is_accepted) = read(&file);
    assert!(
        text.starts_with(&released),
        "unauthenticated bytes came out"
    );
    if is_accepted {
        assert_eq!(released.len(), text.len(), "a part passed for the whole");
        // Armor's white space may change.
        assert!(
            is_armored || file == original,
            "a changed file was accepted"
        );
    } else {
        assert!(file != original, "a valid file was refused");
    }
}

fn edit(file: &mut Vec<u8>, [kind, high, low, byte]: [u8; 4]) {
    let reach = [256, 1 << 16][usize::from(kind >> 7)].min(file.len() + 1);
    let distance = usize::from(u16::from_be_bytes([high, low])) % reach;
    let at = if kind & 64 == 0 {
        distance
    } else {
        file.len() - distance
    };
    match kind % 4 {
        0 => file.truncate(at),
        1 if at < file.len() => file[at] ^= byte,
        2 if at < file.len() => drop(file.remove(at)),
        _ => file.insert(at, byte),
    }
}

fn seal(text: &[u8], is_armored: bool) -> Vec<u8> {
    static SEAL: LazyLock<Seal> = LazyLock::new(|| {
        let header = Header::read(&mut Source::open("header", HEADER).unwrap()).unwrap();
        Seal(unlock(&header).unwrap())
    });
    let mut payload = vec![0; text.len() + text.len().div_ceil(CHUNK_LEN).max(1) * TAG_LEN];
    SEAL.apply_to_all(0, true, text, &mut payload).1.unwrap();
    let format = if is_armored {
        Format::AsciiArmor
    } else {
        Format::Binary
    };
    let mut writer = ArmoredWriter::wrap_output(Vec::new(), format).unwrap();
    writer.write_all(&[HEADER, &payload].concat()).unwrap();
    writer.finish().unwrap()
}

/// What the streaming reader released, and whether it accepted the file.
fn read(file: &[u8]) -> (Vec<u8>, bool) {
    let released = Released::default();
    let streamed = Source::open("file", Cursor::new(file.to_vec())).and_then(|mut source| {
        let header = Header::read(&mut source)?;
        let job = Job {
            transform: Open::new(unlock(&header)?, &header),
            reader: Box::new(source.reader),
            chunks: 0..u64::MAX,
            threads: 1,
        };
        job.run(released.clone())
    });
    let released = released.0.lock().unwrap().clone();
    match (&streamed, format::decrypt_slice("file", file, unlock)) {
        (Ok(_), Ok(text)) => assert!(*text == released, "the two readers differ"),
        (Err(first), Err(second)) => {
            assert_eq!([first.status(), second.status()], [Status::Damaged; 2])
        }
        _ => panic!("only one reader accepts the file"),
    }
    (released, streamed.is_ok())
}

fn unlock(header: &Header) -> Result<ChaCha20Poly1305> {
    let cipher = header.unlock(&FixedKey)?;
    cipher.ok_or_else(|| Error::new(Status::NoMatch, "the header has no stanza", ""))
}

/// Finds `FILE_KEY` in every stanza, which spares the fuzzer public-key arithmetic.
struct FixedKey;

impl age::Identity for FixedKey {
    fn unwrap_stanza(&self, _: &Stanza) -> Option<std::result::Result<FileKey, age::DecryptError>> {
        Some(Ok(FileKey::new(Box::new(FILE_KEY))))
    }
}

/// A writer whose bytes outlive a failed job.
#[derive(Clone, Default)]
struct Released(Arc<Mutex<Vec<u8>>>);

impl Write for Released {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
