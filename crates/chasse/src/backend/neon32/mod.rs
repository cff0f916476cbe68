//! NEON on 32-bit ARM: three blocks a pass, and then Poly1305 in two lanes.
//!
//! Stable Rust has no NEON intrinsics here, so the generic kernels can't be used.

mod pass;
mod poly1305;

use pass::{BLOCKS, PASS_LEN, Pass};

use super::dispatch::Fused;
use super::{Backend, Kernels, Text, portable};
use crate::kernel::mac::{Mac, MacKey};
use crate::kernel::{BLOCK_LEN, Block, Input, Rounds, bytes, mac_key, serial};
use crate::secret::Secret;

/// These entry points are called only through a `Backend`, which exists only if `is_supported`.
pub(super) static KERNELS: Kernels = Kernels {
    name: "neon",
    is_supported,
    block: portable::block,
    xor_keystream: |input, rounds, text, last| xor_keystream(Neon(()), input, rounds, text, last),
    absorb: |sum, key, blocks| poly1305::absorb(Neon(()), sum, key, blocks),
    // Only the first pass is shared, between the MAC's key and the start of the text.
    fused: Some(Fused {
        seal: |input, aad, text, unfinished| seal(Neon(()), input, aad, text, unfinished),
        open: |input, aad, text, unfinished| open(Neon(()), input, aad, text, unfinished),
        encrypt: |input, mac, text, encrypted, last| {
            serial::encrypt(Backend(&KERNELS), input, mac, text, encrypted, last);
        },
        decrypt: |input, mac, text, hashed, end, last| {
            serial::decrypt(Backend(&KERNELS), input, mac, text, hashed, end, last);
        },
    }),
    lanes: None,
};

/// Proves that the CPU has NEON. Only the entry points make one.
#[derive(Clone, Copy)]
struct Neon(());

fn is_supported() -> bool {
    /// From Linux's `asm/hwcap.h`.
    const HWCAP_NEON: libc::c_ulong = 1 << 12;

    // SAFETY: `getauxval` has no precondition.
    unsafe { libc::getauxval(libc::AT_HWCAP) & HWCAP_NEON != 0 }
}

fn xor_keystream(
    neon: Neon,
    input: Input<'_>,
    rounds: Rounds,
    mut text: Text<'_>,
    last_block: &mut Block,
) {
    let passes = text.len() / PASS_LEN;
    if text.len() > BLOCK_LEN {
        let mut pass = Pass::new(neon, input, rounds);
        while text.len() >= PASS_LEN {
            let chunk;
            (chunk, text) = text.split_at(PASS_LEN);
            pass.xor(chunk);
        }
        if text.len() > BLOCK_LEN {
            let mut keystream = Secret::<PASS_LEN>::ZERO;
            pass.xor(Text::in_place(&mut *keystream));
            *last_block = keystream.as_chunks().0[text.len() / BLOCK_LEN];
            return bytes::xor(text, &*keystream);
        }
    }
    // One block takes about as many instructions without NEON as a pass does with it, and each of
    // them is cheaper.
    portable::xor_keystream(input.skip(passes * BLOCKS), rounds, text, last_block);
}

fn seal(
    neon: Neon,
    input: Input<'_>,
    aad: &[u8],
    mut text: Text<'_>,
    unfinished: Option<&mut Mac>,
) -> u128 {
    let mut first_pass = Secret::ZERO;
    let mut mac = Mac::new(start(neon, input, &mut first_pass));
    xor_message(input, &first_pass, text.reborrow());
    serial::authenticate(Backend(&KERNELS), &mut mac, aad, text.output(), unfinished)
}

fn open(
    neon: Neon,
    input: Input<'_>,
    aad: &[u8],
    text: Text<'_>,
    unfinished: Option<&mut Mac>,
) -> u128 {
    let mut first_pass = Secret::ZERO;
    let mut mac = Mac::new(start(neon, input, &mut first_pass));
    let tag = serial::authenticate(Backend(&KERNELS), &mut mac, aad, text.input(), unfinished);
    xor_message(input, &first_pass, text);
    tag
}

/// Fills `first_pass`, which comes zeroed, with keystream, and returns the MAC's key.
#[inline(always)]
fn start(neon: Neon, input: Input<'_>, first_pass: &mut [u8; PASS_LEN]) -> MacKey {
    Pass::new(neon, input, Rounds::TWENTY).xor(Text::in_place(first_pass));
    MacKey::new(mac_key(&first_pass.as_chunks().0[0]))
}

fn xor_message(input: Input<'_>, first_pass: &[u8; PASS_LEN], text: Text<'_>) {
    let head_len = text.len().min(PASS_LEN - BLOCK_LEN);
    let (head, rest) = text.split_at(head_len);
    bytes::xor(head, &first_pass[BLOCK_LEN..]);
    if !rest.is_empty() {
        Backend(&KERNELS).xor_blocks(input.skip(BLOCKS), rest);
    }
}
