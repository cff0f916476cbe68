//! The cipher and the MAC in one loop. `Backend`'s methods of the same names state the contracts.

use super::Machine;
use super::hasher::{self, Hasher, Pending, Woven};
use super::pass::{Blocks, Passes};
use super::vector::{self, Vector};
use crate::backend::Text;
use crate::kernel::mac::{MAC_BLOCK_LEN, Mac, MacKey};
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
    let mut hashed = whole(encrypted) - size_of_val(pending.as_slice());

    while encrypted < len {
        let steady = (len - encrypted) / M::Wide::PASS_LEN;
        if steady >= M::STEADY_FROM && encrypted - hashed >= M::Wide::PASS_LEN {
            let mut passes = Passes::new(machine, input, Rounds::TWENTY);
            let (lag, mut rest) = (encrypted - hashed, text.slice(hashed..len));
            for _ in 0..steady {
                let (keystream, mut chunk);
                (chunk, rest) = rest.split_at(M::Wide::PASS_LEN);
                (keystream, hasher) =
                    steady_pass(machine, &mut passes, hasher, key, chunk.output());
                chunk = rest.slice(lag - M::Wide::PASS_LEN..lag);
                vector::xor(cpu, chunk, &keystream);
            }
            input = input.skip(steady * M::Wide::LANES);
            hashed += steady * M::Wide::PASS_LEN;
            encrypted += steady * M::Wide::PASS_LEN;
            continue;
        }
        let end = len.min(encrypted + M::Wide::PASS_LEN);
        let (done, chunk) = text.slice(hashed..end).split_at(encrypted - hashed);
        let mut woven = Woven::<M> {
            hasher,
            key,
            pending: blocks_of(done.output()),
        };
        with_keystream!(
            M,
            machine,
            Blocks::starting_at(input, Rounds::TWENTY),
            chunk.len(),
            &mut woven,
            |keystream| keystream.xor_and_keep(cpu, chunk, last_block)
        );
        hashed = whole(encrypted) - size_of_val(woven.pending.as_slice());
        (hasher, input, encrypted) = (woven.hasher, input.skip(M::Wide::LANES), end);
    }
    mac.sum = hasher.finish(key, blocks_of(&text.output()[hashed..]));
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

    // Where there is more to hash than to decrypt, the last passes hurry.
    let hurried = if hash_end - hashed > end { 2 } else { 0 };
    let steady = (passes_end.min(hash_end - hashed) / M::Wide::PASS_LEN).saturating_sub(hurried);
    let mut decrypted = 0;
    if steady >= M::STEADY_FROM {
        let mut passes = Passes::new(machine, input, Rounds::TWENTY);
        let mut rest = text.reborrow();
        for _ in 0..steady {
            let (keystream, chunk);
            let ahead = &rest.input()[hashed..][..M::Wide::PASS_LEN];
            (keystream, hasher) = steady_pass(machine, &mut passes, hasher, key, ahead);
            (chunk, rest) = rest.split_at(M::Wide::PASS_LEN);
            vector::xor(cpu, chunk, &keystream);
        }
        decrypted = steady * M::Wide::PASS_LEN;
        hashed += decrypted;
    }

    while decrypted < end {
        let chunk = decrypted..end.min(decrypted + M::Wide::PASS_LEN);
        hasher.set_behind(hash_end - hashed > (end - decrypted).max(M::Wide::PASS_LEN));
        let mut woven = Woven::<M> {
            hasher,
            key,
            pending: blocks_of(&text.input()[hashed..hash_end]),
        };
        with_keystream!(
            M,
            machine,
            Blocks::starting_at(input.skip(decrypted / BLOCK_LEN), Rounds::TWENTY),
            chunk.len(),
            &mut woven,
            |keystream| {
                decrypted = chunk.end;
                if chunk.len() < M::Wide::PASS_LEN || decrypted > passes_end {
                    mac.sum = woven.hasher.finish(key, woven.pending);
                    keystream.xor_and_keep(cpu, text.slice(chunk), last_block);
                    if decrypted < end {
                        let input = input.skip(decrypted / BLOCK_LEN);
                        let rest = text.slice(decrypted..end);
                        machine
                            .backend()
                            .xor_keystream(input, Rounds::TWENTY, rest, last_block);
                    }
                    return;
                }
                while hash_end - size_of_val(woven.pending.as_slice()) < decrypted {
                    woven.hasher.catch_up(key, &mut woven.pending);
                }
                hashed = hash_end - size_of_val(woven.pending.as_slice());
                hasher = woven.hasher;
                keystream.xor(cpu, text.slice(chunk));
            }
        );
    }
    mac.sum = hasher.finish(key, blocks_of(&text.input()[hashed..hash_end]));
}

/// A pass that hashes exactly its own length of `ciphertext`, so that nothing in it needs a check.
#[inline(always)]
fn steady_pass<M: Machine>(
    machine: M,
    passes: &mut Passes<M>,
    mut hasher: M::Hasher,
    key: &MacKey,
    ciphertext: &[u8],
) -> ([M::Wide; 16], M::Hasher) {
    hasher.set_behind(false);
    let mut woven = Woven::<M> {
        hasher,
        key,
        pending: blocks_of(&ciphertext[..M::Wide::PASS_LEN]),
    };
    let keystream = passes.next(machine, &mut woven);
    assert!(woven.pending.len() == 0);
    (keystream, woven.hasher)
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
