//! Long texts on AMD's cores: two passes at once, a *twin* pass, in all 32 registers.
//!
//! A rotation takes two cycles there, and on Zen 5 so does an addition, which leaves the pipes
//! waiting on one state's four chains.
//!
//! No register is left for the MAC's lanes, so they run between twin passes. The integer units have
//! their own scheduler, so steps in the rounds take a quarter of the MAC:
//!
//! ```text
//! in the rounds:   s = the sum of 32 blocks, in steps from zero
//! after them:      sums = sums·r⁴⁸ + (earlier + s)·r⁸ + later, and five more pairs as usual
//! ```

use core::arch::asm;
use core::hint::black_box;

use super::limbs44::{HasIfma, Numbers};
use super::poly1305::{self, PAIR, Powers};
use super::states::States;
use super::zmm::{HasAvx512, Zmm};
use crate::kernel::machine::simd::Stages;
use crate::kernel::machine::vector;
use crate::kernel::machine::{Depth, Machine, call_and_wipe};
use crate::kernel::pass::weave;
use crate::leaf::block::{BLOCK_LEN, Input, Rounds};
use crate::leaf::mac::{MacBlock, MacKey, Sum};
use crate::leaf::text::{Text, Work};

const TWIN_LEN: usize = 32 * BLOCK_LEN;

/// Two twin passes repay r⁴⁸, and a second wiping of the stack.
pub(super) const PAYS_FROM: usize = 2 * TWIN_LEN;

/// Of a twin pass's 128 blocks, how many go to steps, and how many to the lanes.
const STEPPED: usize = 2 * PAIR;
const IN_LANES: usize = 6 * PAIR;

/// XORs as many whole twin passes as the text has, and returns their length.
#[inline(always)]
pub(super) fn xor<M: Machine + HasAvx512>(
    machine: M,
    first: Input<'_>,
    rounds: Rounds,
    mut text: Text<'_>,
) -> usize {
    let len = text.len() - text.len() % TWIN_LEN;
    call_and_wipe(
        machine,
        Depth::Passes,
        #[inline(always)]
        move || {
            let states = &States::new(first);
            for done in (0..len).step_by(TWIN_LEN) {
                let work = Work::new(text.slice(done..done + TWIN_LEN), &[]);
                pass(machine, states, done, rounds, work, &MacKey::ZERO);
            }
        },
    );
    len
}

/// Runs twin passes on as much as it can of `work`, which follows the first pass of `states`, and
/// whose blocks are whole pairs. Returns the sums, how many bytes it has XORed, and how many blocks it
/// has absorbed.
///
/// Either the MAC `leads`, and has hashed all that the text has overwritten so far. Or it trails, with
/// at least `STEPPED` blocks of ciphertext to hash. Each still holds afterwards.
#[inline(always)]
pub(super) fn crypt<M: Machine + HasAvx512 + HasIfma>(
    machine: M,
    states: &States,
    mut work: Work<'_>,
    leads: bool,
    key: &MacKey,
    powers: &Powers,
    mut sums: Numbers,
) -> (Numbers, usize, usize) {
    call_and_wipe(
        machine,
        Depth::HeldPass,
        #[inline(always)]
        move || {
            let (len, count) = (work.len(), work.blocks().len());
            let r32 = powers.high.numbers().times(powers.high).carry();
            // As with the other powers, that is what the first lane holds.
            let r48 = &r32.times(powers.high).carry().multiplier();
            // A pass writes before its lanes run, so when those lead, they go one turn ahead.
            let mut ahead = if leads { IN_LANES } else { 0 };
            loop {
                let steady = black_box(powers).steady();
                sums = poly1305::after_pairs(machine, steady, sums, work.take(0, ahead).blocks());
                if work.len() < TWIN_LEN || work.blocks().len() < STEPPED + PAIR {
                    return (sums, len - work.len(), count - work.blocks().len());
                }
                let (done, twin) = (
                    TWIN_LEN / 2 + len - work.len(),
                    work.take(TWIN_LEN, STEPPED),
                );
                let sum = pass(machine, states, done, Rounds::TWENTY, twin, key);
                let pair = work.take(0, PAIR);
                let [earlier, later] = &poly1305::pairs(pair.blocks())[0];
                sums = Numbers::load(machine, later)
                    .columns()
                    .add_product_in_memory(sums, r48)
                    .add_product_in_memory(
                        Numbers::load(machine, earlier).plus(machine, sum, 1),
                        &powers.low,
                    )
                    .carry();
                ahead = work.blocks().len().min(IN_LANES - PAIR);
            }
        },
    )
}

/// Runs the twin pass that is `done` bytes into the text. Returns the sum of the blocks of `work`,
/// which it absorbs before it writes.
#[cfg_attr(not(unoptimised), inline(always))]
fn pass<M: Machine + HasAvx512>(
    machine: M,
    states: &States,
    done: usize,
    rounds: Rounds,
    work: Work<'_>,
    key: &MacKey,
) -> Sum {
    let (first, second) = (done / BLOCK_LEN, (done + TWIN_LEN / 2) / BLOCK_LEN);
    let mut twins = Twins(
        machine,
        [states.begin(machine, first), states.begin(machine, second)],
    );
    weave::diagonal_round(&mut twins);
    let doubles = rounds.doubles() - 1;
    let sum =
        weave::double_rounds::<4>(machine, &mut twins, doubles, Sum::ZERO, key, work.blocks());
    let (earlier, later) = work.into_text().split_at(TWIN_LEN / 2);
    vector::xor_vectors(machine, earlier, &states.end(machine, first, twins.1[0]));
    vector::xor_vectors(machine, later, &states.end(machine, second, twins.1[1]));
    sum
}

/// The two states, in zmm0 to zmm15 and zmm16 to zmm31.
struct Twins<M>(M, [[Zmm<M>; 16]; 2]);

impl<M: Machine + HasAvx512> Stages for Twins<M> {
    #[cfg_attr(not(unoptimised), inline(always))]
    fn stage<const STAGE: usize>(&mut self, sum: &mut Sum, key: &MacKey, group: &[MacBlock]) {
        // SAFETY: the machine proves AVX-512.
        unsafe { stage::<M, STAGE>(&mut self.1) };
        if let Some(block) = group.get(STAGE) {
            *sum = self.0.mac_step(*sum, key, block);
        }
    }
}

/// `round::half_quarter` on each of the quarter rounds listed, as the numbers of their registers.
#[rustfmt::skip]
macro_rules! half_quarters {
    ($x:ident, $y:ident; $($a:literal $b:literal $c:literal $d:literal),*) => {
        asm!(
            $(half_quarters!($a += $b, $d by "{first}"),)*
            $(half_quarters!($c += $d, $b by "{second}"),)*
            first = const [16, 8][STAGE % 2],
            second = const [12, 7][STAGE % 2],
            inout("zmm0") $x[0].0, inout("zmm1") $x[1].0, inout("zmm2") $x[2].0, inout("zmm3") $x[3].0,
            inout("zmm4") $x[4].0, inout("zmm5") $x[5].0, inout("zmm6") $x[6].0, inout("zmm7") $x[7].0,
            inout("zmm8") $x[8].0, inout("zmm9") $x[9].0, inout("zmm10") $x[10].0, inout("zmm11") $x[11].0,
            inout("zmm12") $x[12].0, inout("zmm13") $x[13].0, inout("zmm14") $x[14].0, inout("zmm15") $x[15].0,
            inout("zmm16") $y[0].0, inout("zmm17") $y[1].0, inout("zmm18") $y[2].0, inout("zmm19") $y[3].0,
            inout("zmm20") $y[4].0, inout("zmm21") $y[5].0, inout("zmm22") $y[6].0, inout("zmm23") $y[7].0,
            inout("zmm24") $y[8].0, inout("zmm25") $y[9].0, inout("zmm26") $y[10].0, inout("zmm27") $y[11].0,
            inout("zmm28") $y[12].0, inout("zmm29") $y[13].0, inout("zmm30") $y[14].0, inout("zmm31") $y[15].0,
            options(nomem, nostack, preserves_flags),
        )
    };
    ($sum:literal += $term:literal, $rotated:literal by $bits:literal) => {
        concat!(
            "vpaddd zmm", $sum, ", zmm", $sum, ", zmm", $term, "\n",
            "vpxord zmm", $rotated, ", zmm", $rotated, ", zmm", $sum, "\n",
            "vprold zmm", $rotated, ", zmm", $rotated, ", ", $bits,
        )
    };
}

/// In assembly, because the compiler spills 14 times in a double round if it chooses the registers.
#[inline]
#[target_feature(enable = "avx512f")]
fn stage<M, const STAGE: usize>([x, y]: &mut [[Zmm<M>; 16]; 2]) {
    // SAFETY: these are AVX-512 instructions on registers that it declares.
    unsafe {
        if STAGE < 2 {
            half_quarters!(x, y; 0 4 8 12, 1 5 9 13, 2 6 10 14, 3 7 11 15,
                16 20 24 28, 17 21 25 29, 18 22 26 30, 19 23 27 31);
        } else {
            half_quarters!(x, y; 0 5 10 15, 1 6 11 12, 2 7 8 13, 3 4 9 14,
                16 21 26 31, 17 22 27 28, 18 23 24 29, 19 20 25 30);
        }
    }
}
