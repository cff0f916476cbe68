//! AES-256-CTR as FIPS 197 describes it, a byte at a time: the slow baseline.
//! Its table look-ups leak the key, so it is fit for nothing else.

use std::array;

use super::entry::{Limit, Offer};
use crate::cipher::{Algorithm, Key, Tag, nonce};
use crate::driver;

const ROUNDS: usize = 14;

/// Four columns of four bytes.
type Block = [u8; 16];

pub fn offer(algorithm: Algorithm, _: Limit) -> Option<Offer> {
    let build = driver::aead(
        expand_key,
        |round_keys, number, text| {
            apply_keystream(round_keys, number, text);
            Tag::default()
        },
        |round_keys, number, text, _| {
            apply_keystream(round_keys, number, text);
            true
        },
    );
    (algorithm == Algorithm::Aes256Ctr).then(|| Ok(("AES (part of this benchmark)".into(), build)))
}

/// Multiplies by x in GF(2^8).
const fn double(byte: u8) -> u8 {
    (byte << 1) ^ ((byte >> 7) * 0x1b)
}

/// Each byte's inverse in GF(2^8), through the affine map.
const S_BOX: [u8; 256] = {
    // x + 1 generates the field, so the inverse of its nth power is its (255 - n)th.
    let mut powers = [1u8; 256];
    let mut n = 1;
    while n < 256 {
        powers[n] = powers[n - 1] ^ double(powers[n - 1]);
        n += 1;
    }
    let mut s_box = [0x63; 256];
    let mut n = 0;
    while n < 255 {
        let b = powers[255 - n];
        s_box[powers[n] as usize] ^=
            b ^ b.rotate_left(1) ^ b.rotate_left(2) ^ b.rotate_left(3) ^ b.rotate_left(4);
        n += 1;
    }
    s_box
};

fn substitute<const LEN: usize>(bytes: [u8; LEN]) -> [u8; LEN] {
    bytes.map(|byte| S_BOX[usize::from(byte)])
}

fn xor<const LEN: usize>(a: [u8; LEN], b: [u8; LEN]) -> [u8; LEN] {
    array::from_fn(|index| a[index] ^ b[index])
}

fn expand_key(key: &Key) -> [Block; ROUNDS + 1] {
    let mut words = [[0; 4]; 4 * (ROUNDS + 1)];
    words[..8].copy_from_slice(key.as_chunks().0);
    for index in 8..words.len() {
        let [a, b, c, d] = words[index - 1];
        let mixed = match index % 8 {
            0 => xor(substitute([b, c, d, a]), [1 << (index / 8 - 1), 0, 0, 0]),
            4 => substitute([a, b, c, d]),
            _ => [a, b, c, d],
        };
        words[index] = xor(words[index - 8], mixed);
    }
    array::from_fn(|round| words.as_flattened().as_chunks().0[round])
}

fn shift_rows(state: Block) -> Block {
    array::from_fn(|index| state[(index + 4 * (index % 4)) % 16])
}

fn mix_columns(state: Block) -> Block {
    array::from_fn(|index| {
        let below = |rows: usize| state[index / 4 * 4 + (index + rows) % 4];
        double(below(0)) ^ double(below(1)) ^ below(1) ^ below(2) ^ below(3)
    })
}

fn encrypt(round_keys: &[Block; ROUNDS + 1], block: Block) -> Block {
    let mut state = xor(block, round_keys[0]);
    for &round_key in &round_keys[1..ROUNDS] {
        state = xor(mix_columns(shift_rows(substitute(state))), round_key);
    }
    xor(shift_rows(substitute(state)), round_keys[ROUNDS])
}

fn apply_keystream(round_keys: &[Block; ROUNDS + 1], number: u64, text: &mut [u8]) {
    for (chunk, counter) in text
        .chunks_mut(16)
        .zip(u128::from_be_bytes(nonce(number))..)
    {
        let keystream = encrypt(round_keys, counter.to_be_bytes());
        chunk
            .iter_mut()
            .zip(keystream)
            .for_each(|(byte, mask)| *byte ^= mask);
    }
}
