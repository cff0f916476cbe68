//! The bytes of an age v1 file. Each module uses only those above it in this list:
//!
//! - `buffer`: memory for plaintext.
//! - `origin`: turns an offset into a place in the stored file.
//! - `armor`, `stanza`: the two text encodings.
//! - `source`: tells binary from armor, and takes the armor off.
//! - `header`: the stanzas and their MAC.
//! - `chunks`, `pipeline`: cut a stream up, and spread it over threads.
//! - `payload`: seals and opens one chunk.

pub mod armor;
pub mod buffer;
pub mod chunks;
pub mod header;
pub mod origin;
pub mod payload;
pub mod pipeline;
pub mod source;
pub mod stanza;
