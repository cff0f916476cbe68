//! The AEAD as two passes, cipher and MAC, for back ends that don't fuse them.
//!
//! `Backend`'s methods of the same names state the contracts.

use super::mac::{MAC_BLOCK_LEN, Mac, MacKey, lengths_block};
use super::{Block, Input, Rounds, bytes, mac_key};
use crate::backend::{Backend, Text};
use crate::secret::Secret;

pub(crate) fn seal(
    backend: Backend,
    input: Input<'_>,
    aad: &[u8],
    mut text: Text<'_>,
    unfinished: Option<&mut Mac>,
) -> u128 {
    backend.xor_blocks(input.skip(1), text.reborrow());
    authenticate(
        backend,
        &mut start_mac(backend, input),
        aad,
        text.output(),
        unfinished,
    )
}

pub(crate) fn open(
    backend: Backend,
    input: Input<'_>,
    aad: &[u8],
    text: Text<'_>,
    unfinished: Option<&mut Mac>,
) -> u128 {
    let tag = authenticate(
        backend,
        &mut start_mac(backend, input),
        aad,
        text.input(),
        unfinished,
    );
    backend.xor_blocks(input.skip(1), text);
    tag
}

pub(crate) fn encrypt(
    backend: Backend,
    input: Input<'_>,
    mac: &mut Mac,
    mut text: Text<'_>,
    encrypted: usize,
    last_block: &mut Block,
) {
    backend.xor_keystream(
        input,
        Rounds::TWENTY,
        text.slice(encrypted..text.len()),
        last_block,
    );
    mac.absorb(backend, text.output().as_chunks().0);
}

pub(crate) fn decrypt(
    backend: Backend,
    input: Input<'_>,
    mac: &mut Mac,
    mut text: Text<'_>,
    hashed: usize,
    end: usize,
    last_block: &mut Block,
) {
    mac.absorb(backend, text.input()[hashed..].as_chunks().0);
    backend.xor_keystream(input, Rounds::TWENTY, text.slice(0..end), last_block);
}

/// The RFC 8439 tag, from a MAC that has absorbed nothing. `unfinished` is as for `Backend::seal`.
#[inline]
pub(crate) fn authenticate(
    backend: Backend,
    mac: &mut Mac,
    aad: &[u8],
    ciphertext: &[u8],
    unfinished: Option<&mut Mac>,
) -> u128 {
    absorb_padded(backend, mac, aad);
    if let Some(unfinished) = unfinished {
        unfinished.key = mac.key;
        unfinished.sum = backend.absorb(mac.sum, &mac.key, ciphertext.as_chunks().0);
        return 0;
    }
    absorb_padded(backend, mac, ciphertext);
    mac.absorb(
        backend,
        &[lengths_block(aad.len() as u64, ciphertext.len() as u64)],
    );
    mac.tag()
}

/// The MAC that block 0 keys.
pub(crate) fn start_mac(backend: Backend, input: Input<'_>) -> Mac {
    let mut block = Secret::ZERO;
    backend.block(input, Rounds::TWENTY, &mut block);
    Mac::new(MacKey::new(mac_key(&block)))
}

pub(crate) fn absorb_padded(backend: Backend, mac: &mut Mac, data: &[u8]) {
    let (blocks, tail) = data.as_chunks::<MAC_BLOCK_LEN>();
    mac.absorb(backend, blocks);
    if !tail.is_empty() {
        mac.absorb(backend, &[bytes::load_partial(tail).to_le_bytes()]);
    }
}
