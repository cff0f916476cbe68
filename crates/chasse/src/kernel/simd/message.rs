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

/// The first pass takes the start of the text, which the second can then hash.
#[inline(always)]
pub(crate) fn seal<M: Machine>(
    machine: M,
    input: Input<'_>,
    aad: &[u8],
    mut text: Text<'_>,
    unfinished: Option<&mut Mac>,
) -> u128 {
    let head = text.len().min(M::Wide::PASS_LEN - BLOCK_LEN);
    let blocks = Blocks::starting_at(input, Rounds::TWENTY);
    let key = with_keystream!(M, machine, blocks, BLOCK_LEN + head, &mut (), |keystream| {
        let (block_0, keystream) = keystream.split_first();
        keystream.xor(machine.cpu(), text.slice(0..head));
        MacKey::new(mac_key(&block_0))
    });
    let mut mac = Mac::new(key);
    let mut sum = hasher::absorb_aad(machine, &mac.key, aad);
    if head == text.len() {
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
pub(crate) fn open<M: Machine>(
    machine: M,
    input: Input<'_>,
    aad: &[u8],
    mut text: Text<'_>,
    unfinished: Option<&mut Mac>,
) -> u128 {
    let len = text.len();
    let ragged = len % M::Wide::PASS_LEN;
    let held = if ragged <= M::Wide::PASS_LEN - BLOCK_LEN {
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
