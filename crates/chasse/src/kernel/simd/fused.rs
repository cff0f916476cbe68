//! The cipher and the MAC in one loop. `Backend`'s methods of the same names state the contracts.

use super::Machine;
use super::hasher::{self, Hasher, Pending, Woven};
use super::pass::{Blocks, Words};
use super::vector::{self, Vector};
use crate::backend::Text;
use crate::kernel::mac::{MAC_BLOCK_LEN, Mac};
use crate::kernel::{BLOCK_LEN, Block, Input, Rounds};

/// Each pass hashes what the passes before it wrote.
#[inline(always)]
pub(crate) fn encrypt<M: Machine>(
    machine: M,
    mut input: Input<'_>,
    mac: &mut Mac,
    mut text: Text<'_>,
    mut encrypted: usize,
    last_block: &mut Block,
) {
    let (cpu, len, key) = (machine.cpu(), text.len(), &mac.key);
    if encrypted < M::Hasher::START_BLOCKS * MAC_BLOCK_LEN {
        let end = len.min(encrypted + M::Wide::PASS_LEN);
        machine.backend().xor_keystream(
            input,
            Rounds::TWENTY,
            text.slice(encrypted..end),
            last_block,
        );
        if end == len {
            mac.sum = hasher::absorb(machine, mac.sum, key, text.output().as_chunks().0);
            return;
        }
        (input, encrypted) = (input.skip(M::Wide::LANES), end);
    }

    let mut pending = blocks_of(&text.output()[..encrypted]);
    let mut hasher = M::Hasher::start(machine, mac.sum, key, &mut pending);
    // From here on `text` starts at the first block that is still to be hashed.
    let hashed = whole(encrypted) - size_of_val(pending.as_slice());
    (text, encrypted) = (text.split_at(hashed).1, encrypted - hashed);

    if text.len() - encrypted >= M::Wide::PASS_LEN {
        let mut words = Words::new(machine, Blocks::starting_at(input, Rounds::TWENTY));
        input = input.skip((text.len() - encrypted) / M::Wide::PASS_LEN * M::Wide::LANES);
        while text.len() - encrypted >= M::Wide::PASS_LEN {
            let mut woven = Woven::<M> {
                hasher,
                key,
                pending: blocks_of(&text.output()[..encrypted]),
            };
            let keystream = words.pass(machine, &mut woven);
            let hashed = whole(encrypted) - size_of_val(woven.pending.as_slice());
            hasher = woven.hasher;
            vector::xor(
                cpu,
                text.slice(encrypted..encrypted + M::Wide::PASS_LEN),
                &keystream,
            );
            words.advance(machine);
            (text, encrypted) = (
                text.split_at(hashed).1,
                encrypted + M::Wide::PASS_LEN - hashed,
            );
        }
    }

    if encrypted < text.len() {
        let blocks = Blocks::starting_at(input, Rounds::TWENTY);
        let (done, rest) = text.reborrow().split_at(encrypted);
        hasher.set_behind(true);
        let mut woven = Woven::<M> {
            hasher,
            key,
            pending: blocks_of(done.output()),
        };
        with_keystream!(
            M,
            machine,
            blocks,
            rest.len().div_ceil(BLOCK_LEN),
            &mut woven,
            |keystream| vector::xor_and_keep(cpu, rest, keystream, last_block)
        );
        let hashed = whole(encrypted) - size_of_val(woven.pending.as_slice());
        hasher = woven.hasher;
        text = text.split_at(hashed).1;
    }
    mac.sum = hasher.finish(key, blocks_of(text.output()));
}

/// Each pass hashes the text that it is about to overwrite, and beyond it if there is time.
#[inline(always)]
pub(crate) fn decrypt<M: Machine>(
    machine: M,
    input: Input<'_>,
    mac: &mut Mac,
    mut text: Text<'_>,
    hashed: usize,
    end: usize,
    last_block: &mut Block,
) {
    let (cpu, key) = (machine.cpu(), &mac.key);
    let mut pending = blocks_of(&text.input()[hashed..]);
    if pending.len() < M::Hasher::START_BLOCKS {
        mac.sum = hasher::absorb(machine, mac.sum, key, pending.as_slice());
        return machine.backend().xor_keystream(
            input,
            Rounds::TWENTY,
            text.slice(0..end),
            last_block,
        );
    }
    let hash_end = hashed + size_of_val(pending.as_slice());
    // The hasher can get this far without finishing, so whole passes may overwrite this much.
    let passes_end =
        end.min(hash_end - pending.len() % M::Hasher::START_BLOCKS.max(1) * MAC_BLOCK_LEN);
    let mut hasher = M::Hasher::start(machine, mac.sum, key, &mut pending);
    let mut hashed = hash_end - size_of_val(pending.as_slice());

    let mut decrypted = 0;
    if passes_end >= M::Wide::PASS_LEN {
        let mut words = Words::new(machine, Blocks::starting_at(input, Rounds::TWENTY));
        while passes_end - decrypted >= M::Wide::PASS_LEN {
            let chunk = decrypted..decrypted + M::Wide::PASS_LEN;
            hasher.set_behind(hash_end - hashed > end - decrypted);
            let mut woven = Woven::<M> {
                hasher,
                key,
                pending: blocks_of(&text.input()[hashed..hash_end]),
            };
            let keystream = words.pass(machine, &mut woven);
            while hash_end - size_of_val(woven.pending.as_slice()) < chunk.end {
                woven.hasher.catch_up(key, &mut woven.pending);
            }
            hashed = hash_end - size_of_val(woven.pending.as_slice());
            (hasher, decrypted) = (woven.hasher, chunk.end);
            vector::xor(cpu, text.slice(chunk), &keystream);
            words.advance(machine);
        }
    }

    hasher.set_behind(true);
    let mut woven = Woven::<M> {
        hasher,
        key,
        pending: blocks_of(&text.input()[hashed..hash_end]),
    };
    if decrypted == end {
        mac.sum = woven.hasher.finish(key, woven.pending);
        return;
    }
    let chunk = decrypted..end.min(decrypted + M::Wide::PASS_LEN);
    let blocks = Blocks::starting_at(input.skip(decrypted / BLOCK_LEN), Rounds::TWENTY);
    decrypted = chunk.end;
    with_keystream!(
        M,
        machine,
        blocks,
        chunk.len().div_ceil(BLOCK_LEN),
        &mut woven,
        |keystream| {
            mac.sum = woven.hasher.finish(key, woven.pending);
            vector::xor_and_keep(cpu, text.slice(chunk), keystream, last_block)
        }
    );
    if decrypted < end {
        let input = input.skip(decrypted / BLOCK_LEN);
        machine.backend().xor_keystream(
            input,
            Rounds::TWENTY,
            text.slice(decrypted..end),
            last_block,
        );
    }
}

#[inline(always)]
fn blocks_of(data: &[u8]) -> Pending<'_> {
    data.as_chunks().0.iter()
}

/// How much of `len` bytes is whole MAC blocks.
#[inline(always)]
fn whole(len: usize) -> usize {
    len - len % MAC_BLOCK_LEN
}
