//! Recipients and identities, of every kind. They turn a file key into stanzas, and back.

// The `age` crate deprecates every key that is not post-quantum, but most files use them.
#![expect(deprecated)]

pub mod identity;
pub mod passphrase;
mod pem;
mod plugin;
pub mod recipient;
mod ssh;
mod tag;
pub mod text;
