//! Building blocks that are easy to misuse.
//!
//! | For | Use | Beware |
//! |---|---|---|
//! | A message that arrives in pieces | [`Sealer`], [`Opener`] | An opener hands out plaintext before it has checked the tag |
//! | A bare stream cipher | [`ChaCha`] and its aliases, [`hchacha20`] | They authenticate nothing |
//! | A secretstream whose state is stored, or which uses other tags | [`RawState`] | Nothing ends the stream |
//! | A packet format, as in `chasse-packet` | [`SequenceKey`], [`seal_ssh_packet`] | Nothing stops a number from being used twice |
//! | A binding to another language | [`Secret`], [`overlap`], [`Text::from_raw`](crate::Text::from_raw) | |
//!
//! Cloning a stream, a [`Sealer`] or a [`RawState`] and encrypting with both copies reuses a nonce.

pub(crate) mod in_pieces;
pub(crate) mod incremental;
pub(crate) mod keystream;
pub(crate) mod poly1305;
pub(crate) mod raw_state;
pub(crate) mod sequence_key;
mod ssh;
mod stream;

pub use incremental::{Opener, Sealer};
pub use raw_state::RawState;
pub use sequence_key::SequenceKey;
pub use ssh::seal_ssh_packet;
pub use stream::{
    ChaCha, ChaCha8, ChaCha8Legacy, ChaCha12, ChaCha12Legacy, ChaCha20, ChaCha20Legacy, XChaCha8,
    XChaCha12, XChaCha20, hchacha20,
};

pub use crate::leaf::secret::Secret;
pub use crate::leaf::text::overlap;
