//! The real kernels, started from the worst sums and key powers, against big integers.
//!
//! The constant assertions bound a model of each kernel; this drives the kernels themselves to
//! those bounds. No message leads to some of these sums, so the public API can't do it.

extern crate std;

use std::sync::Mutex;
use std::vec::Vec;
use std::{env, format, vec};

use num_bigint::BigUint;

use crate::dispatch::Backend;
use crate::leaf::block::{BLOCK_LEN, Input, Rounds, WINDOW_LEN};
use crate::leaf::mac::{self, Mac, MacBlock, MacKey, Sum, radix32, radix64};
use crate::leaf::text::Text;

/// For k = 2, 4, 8 and 16, an r whose kth power is just below p, which fills its limbs, and one
/// whose kth power is just above 0, which partial reduction leaves above 2¹³⁰. They are the kth
/// roots of small numbers, of which one in 2²⁴ survives clamping.
const EXTREME_POWERS: [(u32, [u128; 2]); 4] = [
    (
        2,
        [
            0x09c953e0023fe0a80957901400e9944c,
            0x0330a3e80795315008f5b240040ea3fa,
        ],
    ),
    (
        4,
        [
            0x08b4c66001f71edc031069400fd865db,
            0x0f8bc9b00bf66b380aca47a00a9ff087,
        ],
    ),
    (
        8,
        [
            0x00f0abf80a095d980da1b5780c27057d,
            0x0fcd5d5c0da80f0407eb934c09a2ee86,
        ],
    ),
    (
        16,
        [
            0x03aea1580ea7a8680606778c0eae5205,
            0x0e14bfc40d33077c041808dc0c3544b0,
        ],
    ),
];

/// Around the widths of every back end's steps and passes. The last reaches `avx512vl`'s 512-bit code.
const BLOCK_COUNTS: [usize; 18] = [
    1, 2, 3, 7, 8, 17, 18, 24, 31, 32, 36, 47, 64, 73, 128, 143, 215, 2155,
];

fn prime() -> BigUint {
    (BigUint::from(1u8) << 130) - 5u8
}

fn sum_of(bits: u128, top: u64) -> Sum {
    Sum {
        low: bits as u64,
        high: (bits >> 64) as u64,
        top,
    }
}

fn number(Sum { low, high, top }: Sum) -> BigUint {
    (BigUint::from(top) << 128) + (u128::from(high) << 64 | u128::from(low))
}

fn key_of(r: u128, pad: u128) -> MacKey {
    let halves = [r, pad].map(u128::to_le_bytes);
    MacKey::new(halves.as_flattened().try_into().unwrap())
}

fn worst_keys() -> impl Iterator<Item = MacKey> {
    let solved = EXTREME_POWERS.into_iter().flat_map(|(_, pair)| pair);
    [u128::MAX, 1, 1 << 66]
        .into_iter()
        .chain(solved)
        .map(|r| key_of(r, u128::MAX))
}

/// The largest sum that is allowed, then both sides of p, of 2¹³⁰ and of each limb's edge.
fn worst_sums() -> Vec<Sum> {
    let full = u128::MAX;
    let edges = [26, 44, 64, 88, 104].map(|bits| [full << bits, !(full << bits)]);
    let near_p = [full, full - 3, full - 4, full - 5, 0];
    let all_bits = near_p.iter().chain(edges.as_flattened());
    all_bits
        .flat_map(|&bits| [Sum::MAX_TOP, 3, 0].map(|top| sum_of(bits, top)))
        .collect()
}

type Kernel<'a> = &'a dyn Fn(Sum, &MacKey, &[MacBlock]) -> Sum;

/// Panics unless each kernel takes each sum to the model's value, and keeps it in bounds.
fn check(key: &MacKey, sums: &[Sum], blocks: &[MacBlock], kernels: &[(&str, Kernel<'_>)]) {
    let (p, r) = (&prime(), &number(key.r()));
    let from_zero = blocks.iter().fold(BigUint::ZERO, |h, block| {
        (h + number(sum_of(u128::from_le_bytes(*block), 1))) * r % p
    });
    let weight = r.modpow(&blocks.len().into(), p);
    for &sum in sums {
        let (entering, count) = (number(sum), blocks.len());
        let expected = (&entering * &weight + &from_zero) % p;
        for (name, kernel) in kernels {
            let leaving = kernel(sum, key, blocks);
            assert!(
                leaving.top <= Sum::MAX_TOP && number(leaving) % p == expected,
                "{name}: r = {r:#x}, {count} blocks from {entering:#x} give {:#x}",
                number(leaving)
            );
        }
    }
}

fn check_worst_cases(kernels: &[(&str, Kernel<'_>)]) {
    let thinning = env::var("CHASSE_THIN").map_or(1, |step| step.parse().unwrap());
    let sums = worst_sums();
    for (turn, key) in worst_keys().enumerate() {
        for count in BLOCK_COUNTS {
            // Thinning spares every key, every count and the largest sum.
            let others = sums[1..].iter().skip((turn + count) % thinning);
            let sums = Vec::from_iter(others.step_by(thinning).chain(&sums[..1]).copied());
            check(&key, &sums, &vec![[0xff; 16]; count], kernels);
            if (turn + count).is_multiple_of(thinning) {
                check(&key, &sums, &vec![[0; 16]; count], kernels);
            }
        }
    }
}

#[test]
fn the_key_powers_are_extreme() {
    let p = &prime();
    for (k, pair) in EXTREME_POWERS {
        let [full, tiny] = pair.map(|r| number(key_of(r, 0).r()).modpow(&k.into(), p));
        assert!((p - full).bits() < 28 && tiny.bits() < 28, "power {k}");
    }
}

#[test]
fn scalar_steps() {
    let repeat = |step: fn(Sum, &MacKey, u128, u64) -> Sum| {
        move |sum, key: &MacKey, blocks: &[MacBlock]| {
            let numbers = blocks.iter().map(|block| u128::from_le_bytes(*block));
            numbers.fold(sum, |sum, block| step(sum, key, block, 1))
        }
    };
    check_worst_cases(&[
        ("radix 32", &repeat(radix32::step)),
        ("radix 64", &repeat(radix64::step)),
    ]);
}

#[test]
fn final_reductions() {
    for sum in worst_sums() {
        for pad in [0, 1, 4, u64::MAX.into(), u128::MAX - 4, u128::MAX] {
            let expected = (number(sum) % prime() + pad) & BigUint::from(u128::MAX);
            for tag in [radix32::tag, radix64::tag] {
                let found = BigUint::from(tag(sum, &key_of(0, pad)));
                assert_eq!(found, expected, "{:#x} + {pad:#x}", number(sum));
            }
        }
    }
}

/// The sum that `work` leaves.
fn sum_after(sum: Sum, key: &MacKey, work: impl FnOnce(&mut Mac)) -> Sum {
    let mut mac = Mac {
        key: key.clone(),
        sum,
    };
    work(&mut mac);
    mac.sum
}

fn absorb(backend: Backend, sum: Sum, key: &MacKey, blocks: &[MacBlock]) -> Sum {
    sum_after(sum, key, |mac| backend.absorb(mac, blocks))
}

/// Hashes `blocks` as ciphertext, while it encrypts or decrypts as many whole passes as end them.
fn crypt(backend: Backend, opens: bool, sum: Sum, key: &MacKey, blocks: &[MacBlock]) -> Sum {
    let mut bytes = blocks.concat();
    let (start, len) = (bytes.len() % 1024, bytes.len());
    if start == len {
        return absorb(backend, sum, key, blocks);
    }
    let text = &mut Text::in_place(&mut bytes);
    if !opens {
        // Encrypting twice makes `blocks` the ciphertext.
        let passes = &mut text.slice(start..len);
        backend.xor_keystream(&Input::BLANK, Rounds::TWENTY, passes, &mut [0; BLOCK_LEN]);
    }
    sum_after(sum, key, |mac| {
        backend.crypt(opens, &Input::BLANK, mac, text, start, 0, &mut [0; 64])
    })
}

/// The choice of loop is the whole process's.
static TUNING: Mutex<()> = Mutex::new(());

#[test]
fn every_back_end() {
    let _held = TUNING.lock();
    let ifma = Backend::from_name("avx512ifma").into_iter();
    let tuned = ifma.flat_map(|backend| [(backend, "amd"), (backend, "icelake")]);
    let usual = Backend::available().map(|backend| (backend, "other"));
    for (backend, cpu) in usual.chain(tuned) {
        Backend::tune_for(cpu.as_bytes());
        check_worst_cases(&[
            (&format!("{backend} absorb"), &|sum, key, blocks| {
                absorb(backend, sum, key, blocks)
            }),
            (&format!("{backend} decrypt"), &|sum, key, blocks| {
                crypt(backend, true, sum, key, blocks)
            }),
            (&format!("{backend} encrypt"), &|sum, key, blocks| {
                crypt(backend, false, sum, key, blocks)
            }),
        ]);
    }
}

#[test]
fn lanes_that_are_kept_between_pieces() {
    let backend = Backend::detect();
    let Some(lanes) = backend.kept_lanes(1024) else {
        return std::println!("SKIPPED: {backend} keeps no lanes");
    };
    let _held = TUNING.lock();
    for cpu in ["icelake", "other"] {
        Backend::tune_for(cpu.as_bytes());
        check_worst_cases(&[("kept lanes", &|sum, key, blocks| {
            let (before, pieces) = blocks.as_rchunks::<16>();
            sum_after(absorb(backend, sum, key, before), key, |mac| {
                let window = &mut [0; WINDOW_LEN];
                for (index, piece) in pieces.iter().enumerate() {
                    lanes.absorb(index == 0, mac, window, piece);
                }
                if !pieces.is_empty() {
                    lanes.end(mac, window);
                }
            })
        })]);
    }
}

#[cfg(feature = "rayon")]
#[test]
fn joining_the_sums_of_two_threads() {
    check_worst_cases(&[("join", &|sum, key, blocks| {
        let second = absorb(Backend::portable(), Sum::ZERO, key, blocks);
        sum_after(sum, key, |first| {
            mac::power::join(first, &second, blocks.len())
        })
    })]);
}

/// Checks that `kernel` is right on random input, and then panics if the worst cases catch it.
fn plant(kernel: Kernel<'_>) {
    let rng = &mut fastrand::Rng::with_seed(1);
    for count in BLOCK_COUNTS {
        let blocks = Vec::from_iter((0..count).map(|_| rng.u128(..).to_le_bytes()));
        let (key, sum) = (key_of(rng.u128(..), 0), sum_of(rng.u128(..), rng.u64(..5)));
        check(&key, &[sum], &blocks, &[("random input", kernel)]);
    }
    check_worst_cases(&[("planted", kernel)]);
}

/// Loses bit 130 when a carry has rippled through the whole middle limb to set it.
fn truncated(sum: Sum) -> Sum {
    let top = if sum.high == 0 { sum.top & 3 } else { sum.top };
    Sum { top, ..sum }
}

#[test]
#[should_panic(expected = "planted:")]
fn a_planted_loss_from_the_entering_sum_is_caught() {
    plant(&|sum, key, blocks| absorb(Backend::portable(), truncated(sum), key, blocks));
}

#[test]
#[should_panic(expected = "planted:")]
fn a_planted_loss_from_a_key_power_is_caught() {
    plant(&|sum, key, blocks| {
        let Some((eight, rest)) = blocks.split_at_checked(8) else {
            return absorb(Backend::portable(), sum, key, blocks);
        };
        let r8 = truncated((1..8).fold(key.r(), |power, _| mac::step(power, key, 0, 0)));
        let from_zero = absorb(Backend::portable(), Sum::ZERO, key, eight);
        let h = (number(sum) * number(r8) + number(from_zero)) % prime();
        let bits = (&h & BigUint::from(u128::MAX)).try_into().unwrap();
        let sum = sum_of(bits, (h >> 128u8).try_into().unwrap());
        absorb(Backend::portable(), sum, key, rest)
    });
}
