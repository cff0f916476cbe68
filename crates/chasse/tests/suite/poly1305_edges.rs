//! Carries that random input never reaches: extreme keys and blocks, and messages solved so that
//! the accumulator lands on a chosen value.

use crate::poly1305;
use crate::reference::{self, P};
use crate::support::case::Case;
use crate::support::sweep::{pairs, thin};
use crate::support::{for_each_nonce_len, hex_array, random_array, random_bytes, slots};
use fastrand::Rng;
use num_bigint::BigUint;
use std::ops::Range;

for_each_nonce_len!(solved_ciphertexts, extreme_ciphertexts);

/// Values at which a reduction changes its mind or a carry runs through a whole limb, for limbs
/// of 26, 32, 44 and 64 bits. A kernel may hold those from p on as they are, or as 0 to 5.
fn edge_values() -> Vec<BigUint> {
    let power = |bits: u32| BigUint::from(1u8) << bits;
    let mut values = vec![
        P.clone(),
        &*P - 1u8,
        &*P + 1u8,
        power(130) - 1u8,
        power(130),
    ];
    for bits in [26, 32, 44, 52, 64, 78, 88, 96, 104, 128, 129] {
        values.extend([power(bits) - 1u8, power(bits), power(130) - power(bits)]);
    }
    values
}

/// Where in the computation the value is to appear.
#[derive(Clone, Copy, Debug)]
enum Landing {
    /// Just before s is added.
    Final,
    /// After the last free block has been added and multiplied.
    Product,
    /// In every lane of a kernel with this many, after the last free blocks have been added.
    Lanes(usize),
}

const LANDINGS: [Landing; 7] = [
    Landing::Final,
    Landing::Product,
    Landing::Lanes(1),
    Landing::Lanes(2),
    Landing::Lanes(4),
    Landing::Lanes(8),
    Landing::Lanes(16),
];

impl Landing {
    /// Rewrites the last blocks of `message[free]`, which ends on a block boundary.
    fn arrange(
        self,
        rng: &mut Rng,
        r: &BigUint,
        message: &mut [u8],
        free: Range<usize>,
        target: &BigUint,
    ) {
        let lanes = if let Self::Lanes(lanes) = self {
            lanes
        } else {
            1
        };
        let stride = 16 * lanes;
        assert!(free.len() >= 2 * stride && free.end.is_multiple_of(16));
        let lane_multiplier = r.modpow(&lanes.into(), &P);
        for block in (free.end - stride..free.end).step_by(16) {
            let value = |message: &[u8]| match self {
                Self::Final => reference::accumulator(r, message),
                Self::Product => reference::accumulator(r, &message[..free.end]),
                Self::Lanes(_) => {
                    let lane = message[block % stride..block + 16]
                        .chunks(16)
                        .step_by(lanes);
                    lane.fold(BigUint::ZERO, |sum, chunk| {
                        (sum * &lane_multiplier + reference::coefficient(chunk)) % &*P
                    })
                }
            };
            let multiplications = match self {
                Self::Final => (message.len() - block).div_ceil(16),
                Self::Product => 1,
                Self::Lanes(_) => 0,
            };
            let weight = r.modpow(&multiplications.into(), &P);
            solve(
                rng,
                message,
                [block - stride, block],
                &weight,
                &value,
                target,
            );
        }
    }

    fn blocks_needed(self) -> usize {
        if let Self::Lanes(lanes) = self {
            2 * lanes
        } else {
            2
        }
    }
}

/// Makes `value`, in which the block at `unknown` has this weight, equal `target` modulo p. Only one
/// solution in four fits a block, so the block at `spare` is redrawn until one does.
fn solve(
    rng: &mut Rng,
    message: &mut [u8],
    [spare, unknown]: [usize; 2],
    weight: &BigUint,
    value: &dyn Fn(&[u8]) -> BigUint,
    target: &BigUint,
) {
    let inverse = weight.modinv(&P).unwrap();
    message[unknown..][..16].fill(0);
    let solution = (0..1000).find_map(|_| {
        rng.fill(&mut message[spare..][..16]);
        u128::try_from((target + &*P - value(message)) * &inverse % &*P).ok()
    });
    message[unknown..][..16].copy_from_slice(&solution.expect("no solution fits").to_le_bytes());
    assert_eq!(value(message), target % &*P);
}

/// (landing, bytes up to the last free block, bytes after it), from the shortest to the bulk loops.
fn layouts() -> Vec<(Landing, usize, usize)> {
    let sizes = [
        (32, 0),
        (64, 7),
        (256, 0),
        (512, 64),
        (1024, 0),
        (1024, 1100),
    ];
    let all = LANDINGS
        .iter()
        .flat_map(|&landing| sizes.map(|(before, after)| (landing, before, after)));
    all.filter(|(landing, before, _)| *before >= 16 * landing.blocks_needed())
        .collect()
}

#[test]
fn solved_messages() {
    let rng = &mut Rng::with_seed(1);
    for (turn, ((landing, before, after), target)) in pairs(layouts(), edge_values()).enumerate() {
        let mut key: [u8; 32] = random_array(rng);
        // The largest r makes the largest products, and the largest s the longest last carry.
        key[[0..0, 0..16, 16..32][turn % 3].clone()].fill(0xff);
        let mut message = random_bytes(rng, before + after);
        landing.arrange(
            rng,
            &reference::multiplier(&key),
            &mut message,
            0..before,
            &target,
        );
        println!("{landing:?} on {target:#x} after {before} bytes");
        poly1305::check(&key, &message, before, reference::poly1305(&key, &message));
    }
}

fn solved_ciphertexts<const N: usize>() {
    let rng = &mut Rng::with_seed(N as u64);
    let mut cases = Vec::new();
    for ((landing, before, after), target) in pairs(layouts(), edge_values()) {
        let (key, nonce) = (random_array(rng), random_array::<N>(rng));
        // With its padding, or with its length in the 2013 layout, this AAD fills one block.
        let (aad, text) = (random_bytes(rng, 8), 16..16 + before + after);
        let mut input = reference::mac_input(&nonce, &aad, &random_bytes(rng, text.len()));
        let r = reference::multiplier(&reference::one_time_key(&key, &nonce));
        landing.arrange(rng, &r, &mut input, 16..16 + before, &target);

        let mut case = Case::from_ciphertext(key, nonce, &aad, &input[text]);
        assert_eq!(reference::mac_input(&nonce, &aad, &case.ciphertext), input);
        case.cuts = vec![before];
        println!("{landing:?} on {target:#x} after {before} bytes");
        case.check();
        cases.push(case);
    }
    cases.chunks(32).for_each(slots::check_genuine);
}

fn extreme_ciphertexts<const N: usize>() {
    let rng = &mut Rng::with_seed(1);
    for (byte, len) in pairs([0xff, 0], (0..=4200).step_by(48)) {
        let (aad, text) = (vec![byte; len % 256], vec![byte; len]);
        let cases = [(); 4].map(|()| {
            Case::<N>::from_ciphertext(random_array(rng), random_array(rng), &aad, &text)
        });
        cases[0].check();
        slots::check_genuine(&[cases.clone(), cases].concat());
    }
}

fn key_of(r: u128, s: u128) -> [u8; 32] {
    [r, s].map(u128::to_le_bytes).concat().try_into().unwrap()
}

/// With a tiny r, the limbs that a block brings stay as they are through every multiplication.
#[test]
fn extreme_keys_and_blocks() {
    let full = u128::MAX;
    let multipliers = [
        full,
        0,
        1,
        2,
        4,
        0x0fff_ffff,
        u64::MAX.into(),
        full << 64,
        1 << 123,
    ];
    let blocks = [full, full - 4, 0, 1, u64::MAX.into(), full << 64, 1 << 127];
    let keys = multipliers
        .into_iter()
        .flat_map(|r| [key_of(r, 0), key_of(r, full)]);
    let inputs = keys.flat_map(|key| blocks.map(|block| (key, block)));
    for ((key, block), count) in pairs(inputs, (1..=20).chain([31, 32, 33, 48, 64, 65, 128, 259])) {
        let message = block.to_le_bytes().repeat(count);
        poly1305::check(
            &key,
            &message,
            count / 2 * 16,
            reference::poly1305(&key, &message),
        );
    }
}

#[test]
fn all_ones_at_every_length() {
    let (key, ones) = ([0xff; 32], [0xff; 2200]);
    poly1305::check(
        &key,
        &ones[..1024],
        512,
        hex_array("25d4926a53bb480da228ec61e0a31a38"),
    );
    for len in thin(0..=ones.len()) {
        poly1305::check(
            &key,
            &ones[..len],
            len / 3,
            reference::poly1305(&key, &ones[..len]),
        );
    }
}

#[test]
fn the_final_reduction_is_complete() {
    poly1305::check(&key_of(2, 0), &[0xff; 16], 0, 3u128.to_le_bytes());
}
