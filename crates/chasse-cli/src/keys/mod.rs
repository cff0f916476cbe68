//! Recipients, identities and passphrases, from the command line and from files.

// The `age` crate deprecates every key that is not post-quantum, but most files use them.
#![expect(deprecated)]

pub mod identities;
pub mod own;
pub mod passphrase;
pub mod recipients;
mod ssh;
mod text;

/// The most keys in one command. With the stanza that `age` adds, they fit a header's limits.
const MAX_KEYS: usize = 2000;
