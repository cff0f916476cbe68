//! A whole RFC 8439 message. `Backend`'s methods of the same names state the contracts.
//!
//! Nothing can be hashed until block 0 has given the MAC's key, so the first pass fills its other
//! lanes with blocks of text. For a short message that pass is the only one.

use super::Machine;
use super::hasher::{self, Tail};
use super::pass::Blocks;
use super::vector::Vector;
use crate::backend::Text;
use crate::kernel::mac::{Mac, MacKey};
use crate::kernel::{BLOCK_LEN, Input, Rounds, mac_key};
use crate::secret::Secret;

/// Whether a message needs only one pass, in the row layout, and scalar steps.
///
/// Each kernel has a `SHORT` copy for these, which calls nothing and so spills little. While one
/// message waits on its rounds, every instruction saved lets the next start about a cycle sooner.
#[inline(always)]
pub(crate) fn is_short<M: Machine>(aad: &[u8], text: &Text<'_>) -> bool {
    text.len() <= (3 * M::Wide::ROWS - 1) * BLOCK_LEN
        && text.len() < M::ABSORB_FROM
        && aad.len() < M::ABSORB_FROM
}

/// The first pass takes the start of the text, which the second can then hash.
#[inline(always)]
pub(crate) fn seal<M: Machine, const SHORT: bool>(
    machine: M,
    input: Input<'_>,
    aad: &[u8],
    mut text: Text<'_>,
    unfinished: Option<&mut Mac>,
) -> u128 {
    assert!(!SHORT || is_short::<M>(aad, &text));
    let head = text.len().min(M::Wide::PASS_LEN - BLOCK_LEN);
    let blocks = Blocks::starting_at(input, Rounds::TWENTY);
    let key = with_keystream!(M, machine, blocks, BLOCK_LEN + head, &mut (), |keystream| {
        let (block_0, keystream) = keystream.split_first();
        keystream.xor(machine.cpu(), text.slice(0..head));
        MacKey::new(mac_key(&block_0))
    });
    let mut mac = Mac::new(key);
    let mut sum = hasher::absorb_aad(machine, &mac.key, aad);
    if SHORT || head == text.len() {
        sum = hasher::absorb(machine, sum, &mac.key, text.output().as_chunks().0);
    } else {
        mac.sum = sum;
        let (input, mut unused) = (input.skip(M::Wide::LANES), Secret::ZERO);
        machine
            .backend()
            .encrypt(input, &mut mac, text.reborrow(), head, &mut unused);
        sum = mac.sum;
    }
    Tail::of(text.output()).tag(machine, sum, &mac.key, aad.len(), unfinished)
}

/// The first pass takes the end of the text, so that whole passes remain. Its keystream waits
/// until that end has been hashed.
#[inline(always)]
pub(crate) fn open<M: Machine, const SHORT: bool>(
    machine: M,
    input: Input<'_>,
    aad: &[u8],
    mut text: Text<'_>,
    unfinished: Option<&mut Mac>,
) -> u128 {
    assert!(!SHORT || is_short::<M>(aad, &text));
    let len = text.len();
    let ragged = len % M::Wide::PASS_LEN;
    let held = if SHORT {
        len
    } else if ragged <= M::Wide::PASS_LEN - BLOCK_LEN {
        ragged
    } else {
        0
    };
    let body = len - held;
    let tail = Tail::of(text.input());
    let blocks = Blocks::with_gap(input, body / BLOCK_LEN);
    with_keystream!(M, machine, blocks, BLOCK_LEN + held, &mut (), |keystream| {
        let (block_0, keystream) = keystream.split_first();
        let mut mac = Mac::new(MacKey::new(mac_key(&block_0)));
        let mut sum = hasher::absorb_aad(machine, &mac.key, aad);
        if body == 0 {
            sum = hasher::absorb(machine, sum, &mac.key, text.input().as_chunks().0);
        } else {
            mac.sum = sum;
            let (backend, mut unused) = (machine.backend(), Secret::ZERO);
            backend.decrypt(
                input.skip(1),
                &mut mac,
                text.reborrow(),
                0,
                body,
                &mut unused,
            );
            sum = mac.sum;
        }
        let tag = tail.tag(machine, sum, &mac.key, aad.len(), unfinished);
        keystream.xor(machine.cpu(), text.slice(body..len));
        tag
    })
}
