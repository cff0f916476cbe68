//! What RFC 8439 authenticates, and the only place that knows it:
//!
//! ```text
//! associated data ‖ zeros to a block ‖ ciphertext ‖ zeros to a block ‖ the two lengths
//! ```
//!
//! Between `start` and `tag`, the other kernels absorb as many whole blocks of the ciphertext as
//! they can hide.

use super::machine::{Machine, absorb};
use crate::leaf::block::mac_key;
use crate::leaf::bytes;
use crate::leaf::mac::{self, MAC_BLOCK_LEN, Mac};

/// Keys `mac` from the start of a message's `keystream`, and absorbs the associated data.
#[inline(always)]
pub(crate) fn start(machine: impl Machine, mac: &mut Mac, keystream: &[u8], aad: &[u8]) {
    *mac = Mac::new(mac_key(keystream));
    absorb_padded(machine, mac, aad);
}

/// The tag, given the end of the ciphertext that `mac` has yet to absorb, and the whole lengths of
/// the associated data and the text.
#[inline(always)]
pub(crate) fn tag(machine: impl Machine, mac: &mut Mac, unhashed: &[u8], lens: [u64; 2]) -> u128 {
    absorb_padded(machine, mac, unhashed);
    let lens = (u128::from(lens[0]) | u128::from(lens[1]) << 64).to_le_bytes();
    mac::tag(machine.mac_step(mac.sum, &mac.key, &lens), &mac.key)
}

/// The same, given all the associated data and ciphertext, and how much of the latter is hashed.
#[inline(always)]
pub(crate) fn tag_of(
    machine: impl Machine,
    mac: &mut Mac,
    aad: &[u8],
    ciphertext: &[u8],
    hashed: usize,
) -> u128 {
    let lens = [aad.len() as u64, ciphertext.len() as u64];
    tag(machine, mac, &ciphertext[hashed..], lens)
}

#[inline(always)]
fn absorb_padded(machine: impl Machine, mac: &mut Mac, data: &[u8]) {
    let (blocks, tail) = data.as_chunks::<MAC_BLOCK_LEN>();
    absorb(machine, mac, blocks);
    if !tail.is_empty() {
        let padded = bytes::load_partial(tail).to_le_bytes();
        mac.sum = machine.mac_step(mac.sum, &mac.key, &padded);
    }
}
