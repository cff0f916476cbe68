//! The age v1 format. Header and armor come from the `age` crate; the payload is ours.
//!
//! The fuzz target includes this folder by path, so it may use no module of the program but
//! `error`.

pub mod armor;
pub mod header;
pub mod payload;
pub mod pipeline;
mod source;

use std::io::{Cursor, Read};

use chasse::ChaCha20Poly1305;
use zeroize::Zeroizing;

use self::header::Header;
use self::pipeline::Transform;
pub use self::source::{Origin, Source};
use crate::error::Result;

/// Decrypts a small file, binary or armored, into memory that is wiped afterwards.
pub fn decrypt_slice(
    name: &str,
    file: &[u8],
    unlock: impl FnOnce(&Header) -> Result<ChaCha20Poly1305>,
) -> Result<Zeroizing<Vec<u8>>> {
    let mut source = Source::open(name, Cursor::new(file.to_vec()))?;
    let header = Header::read(&mut source)?;
    let open = payload::Open::new(unlock(&header)?, &header);
    let mut sealed = Vec::new();
    source.reader.read_to_end(&mut sealed)?;
    let mut text = Zeroizing::new(vec![0; sealed.len()]);
    let (count, outcome) = open.apply_to_all(0, true, &sealed, &mut text);
    text.truncate(count);
    outcome.map(|()| text)
}
