//! The word layout's rounds in assembly, with a scalar Poly1305 step spread through each stage.
//!
//! These are further copies of `round::half_quarter`. Sixteen words and a temporary don't fit in
//! sixteen registers, and the compiler's spills make a double round some 155 to 185 instructions.
//! Here it is 132, or 96 with AVX-512's rotations.
//!
//! ```text
//! ymm0..ymm15   words 0 to 15, except that without those rotations
//! ymm11         is the temporary, and
//! [memory]      holds word 11.
//! ```

use core::arch::asm;
use core::arch::x86_64::__m256i;
use core::marker::PhantomData;

use super::ymm::{HasAvx2, ROTATIONS, Ymm};
use crate::kernel::mac::{MacBlock, MacKey, Sum};
use crate::kernel::simd::pass::Weave;

/// Half a quarter round on the words that these operands number. It leaves the flags alone.
#[rustfmt::skip]
macro_rules! half_quarter {
    ($a:literal, $b:literal, in_memory, $d:literal) => {
        half_quarter!($a, $b, "11", $d, concat!(
            "vpaddd ymm11, ymm", $d, ", [{memory}]\n",
            "vmovdqa [{memory}], ymm11\n",
        ))
    };
    ($a:literal, $b:literal, $c:literal, $d:literal) => {
        half_quarter!($a, $b, $c, $d, concat!("vpaddd ymm", $c, ", ymm", $c, ", ymm", $d, "\n"))
    };
    ($a:literal, $b:literal, $c:literal, $d:literal, $add_d_to_c:expr) => {
        concat!(
            "vpaddd ymm", $a, ", ymm", $a, ", ymm", $b, "\n",
            "vpxor ymm", $d, ", ymm", $d, ", ymm", $a, "\n",
            "vpshufb ymm", $d, ", ymm", $d, ", [{masks} + {mask}]\n",
            $add_d_to_c,
            "vpxor ymm", $b, ", ymm", $b, ", ymm", $c, "\n",
            "vpsrld ymm11, ymm", $b, ", 32 - {bits}\n",
            "vpslld ymm", $b, ", ymm", $b, ", {bits}\n",
            "vpor ymm", $b, ", ymm", $b, ", ymm11",
        )
    };
}

/// One instruction on each of the four quarter rounds. It leaves the flags alone.
#[rustfmt::skip]
macro_rules! in_each {
    ($operation:literal, $to:literal, $with:literal) => { in_each!($operation, $to, $with, "0" "1" "2" "3") };
    (rotate, $word:literal, $bits:literal) => { in_each!(rotate, $word, $bits, "0" "1" "2" "3") };
    ($operation:literal, $to:literal, $with:literal, $($i:literal)*) => {
        concat!($($operation, " ymm{", $to, $i, "}, ymm{", $to, $i, "}, ymm{", $with, $i, "}\n"),*)
    };
    (rotate, $word:literal, $bits:literal, $($i:literal)*) => {
        concat!($("vprold ymm{", $word, $i, "}, ymm{", $word, $i, "}, ", $bits, "\n"),*)
    };
}

/// Stage `FIRST + SLOT` through the macro `$asm`, with `$between` after each of its four parts.
#[rustfmt::skip]
macro_rules! stage {
    (with_shifts, $asm:ident($($arguments:tt)*), $x:ident, $between:ident, $memory:ident) => {
        stage!(
            $asm($($arguments)*), $x,
            half_quarter!("{a0}", "{b0}", "8", "{d0}"), $between!(0),
            half_quarter!("{a1}", "{b1}", "9", "{d1}"), $between!(1),
            half_quarter!("{a2}", "{b2}", "10", "{d2}"), $between!(2),
            half_quarter!("{a3}", "{b3}", in_memory, "{d3}"), $between!(3);
            mask = const 32 * ((FIRST + SLOT) % 2),
            masks = in(reg) &ROTATIONS,
            memory = in(reg) $memory,
        )
    };
    (with_rotations, $asm:ident($($arguments:tt)*), $x:ident, $between:ident) => {
        stage!(
            $asm($($arguments)*), $x,
            in_each!("vpaddd", "a", "b"), in_each!("vpxor", "d", "a"), $between!(0),
            in_each!(rotate, "d", "{d_bits}"), $between!(1),
            in_each!("vpaddd", "c", "d"), in_each!("vpxor", "b", "c"), $between!(2),
            in_each!(rotate, "b", "{bits}"), $between!(3);
            c0 = const 8, c1 = const 9, c2 = const 10, c3 = const 11,
            d_bits = const [16, 8][(FIRST + SLOT) % 2],
        )
    };
    ($asm:ident($($arguments:tt)*), $x:ident, $($lines:expr),*; $($operands:tt)*) => {
        $asm!(
            $($arguments)* $($lines),*;
            $($operands)*
            a0 = const word(FIRST + SLOT, 0, 0), b0 = const word(FIRST + SLOT, 1, 0), d0 = const word(FIRST + SLOT, 3, 0),
            a1 = const word(FIRST + SLOT, 0, 1), b1 = const word(FIRST + SLOT, 1, 1), d1 = const word(FIRST + SLOT, 3, 1),
            a2 = const word(FIRST + SLOT, 0, 2), b2 = const word(FIRST + SLOT, 1, 2), d2 = const word(FIRST + SLOT, 3, 2),
            a3 = const word(FIRST + SLOT, 0, 3), b3 = const word(FIRST + SLOT, 1, 3), d3 = const word(FIRST + SLOT, 3, 3),
            bits = const [12, 7][(FIRST + SLOT) % 2],
            inout("ymm0") $x[0], inout("ymm1") $x[1], inout("ymm2") $x[2], inout("ymm3") $x[3],
            inout("ymm4") $x[4], inout("ymm5") $x[5], inout("ymm6") $x[6], inout("ymm7") $x[7],
            inout("ymm8") $x[8], inout("ymm9") $x[9], inout("ymm10") $x[10], inout("ymm11") $x[11],
            inout("ymm12") $x[12], inout("ymm13") $x[13], inout("ymm14") $x[14], inout("ymm15") $x[15],
            options(nostack),
        )
    };
}

/// Which word of `row` shares a quarter round with word 8 + `column`.
const fn word(stage: usize, row: usize, column: usize) -> usize {
    4 * row + (column + (row + 2) * (stage / 2 % 2)) % 4
}

macro_rules! plain_asm {
    ($($lines:expr),*; $($operands:tt)*) => { asm!($($lines),*, $($operands)*) };
}

macro_rules! nothing {
    ($part:literal) => {
        ""
    };
}

/// Implements `Machine::rounds`.
#[inline(always)]
pub(super) fn rounds<C: HasAvx2>(words: &mut [Ymm<C>; 16], doubles: u32, weave: &mut impl Weave) {
    let mut memory = words[11].0;
    let mut state = State::new(words, &mut memory);
    state.double_rounds::<0>(doubles as usize, weave);
    state.write_to(words);
}

/// Implements `Machine::later_rounds`.
#[inline(always)]
pub(super) fn later_rounds<C: HasAvx2>(
    words: &mut [Ymm<C>; 16],
    doubles: u32,
    weave: &mut impl Weave,
) {
    let mut memory = words[11].0;
    let mut state = State::new(words, &mut memory);
    state.double_rounds::<2>(doubles as usize - 1, weave);
    state.bare::<2, 0>();
    weave.step(2);
    state.bare::<2, 1>();
    state.write_to(words);
}

/// The words between stages. It is made from vectors, so it too proves the CPU's features.
struct State<'a, C> {
    x: [__m256i; 16],
    memory: &'a mut __m256i,
    cpu: PhantomData<C>,
}

impl<'a, C: HasAvx2> State<'a, C> {
    #[inline(always)]
    fn new(words: &[Ymm<C>; 16], memory: &'a mut __m256i) -> Self {
        let mut x = [words[0].0; 16];
        for (x, word) in x.iter_mut().zip(words) {
            *x = word.0;
        }
        Self {
            x,
            memory,
            cpu: PhantomData,
        }
    }

    #[inline(always)]
    fn write_to(mut self, words: &mut [Ymm<C>; 16]) {
        if !C::AVX512 {
            self.x[11] = *self.memory;
        }
        for (word, x) in words.iter_mut().zip(self.x) {
            word.0 = x;
        }
    }

    /// Runs `left` times four stages, from stage `FIRST` on.
    #[inline(always)]
    fn double_rounds<const FIRST: usize>(&mut self, mut left: usize, weave: &mut impl Weave) {
        self.weave::<FIRST, 4, _>(&mut left, weave);
        self.weave::<FIRST, 3, _>(&mut left, weave);
        for _ in 0..left {
            self.four_stages::<FIRST, 0>(&mut { Sum::ZERO }, &MacKey::ZERO, &[]);
        }
    }

    /// Runs as many of the `left` double rounds as `weave` has `PACE` steps for.
    #[inline(always)]
    fn weave<const FIRST: usize, const PACE: usize, W: Weave>(
        &mut self,
        left: &mut usize,
        weave: &mut W,
    ) {
        while *left > 0
            && let Some(run) = weave.defer_run::<PACE>(*left)
        {
            *left -= run.groups.len();
            for group in run.groups {
                self.four_stages::<FIRST, PACE>(run.sum, run.key, group);
            }
            if !W::HAS_MANY_RUNS {
                break;
            }
        }
    }

    #[inline(always)]
    fn four_stages<const FIRST: usize, const PACE: usize>(
        &mut self,
        sum: &mut Sum,
        key: &MacKey,
        group: &[MacBlock; PACE],
    ) {
        let (x, memory) = (&mut self.x, &mut *self.memory);
        on_registers!({
            stage::<C, FIRST, 0, PACE>(x, memory, sum, key, group);
            stage::<C, FIRST, 1, PACE>(x, memory, sum, key, group);
            stage::<C, FIRST, 2, PACE>(x, memory, sum, key, group);
            stage::<C, FIRST, 3, PACE>(x, memory, sum, key, group);
        });
    }

    #[inline(always)]
    fn bare<const FIRST: usize, const SLOT: usize>(&mut self) {
        let (x, sum) = (&mut self.x, &mut { Sum::ZERO });
        on_registers!(stage::<C, FIRST, SLOT, 0>(
            x,
            self.memory,
            sum,
            &MacKey::ZERO,
            &[]
        ));
    }
}

/// Stage `FIRST + SLOT`, which absorbs `group[SLOT]` if there is one.
///
/// # Safety
///
/// The CPU must have what a `C` proves.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
unsafe fn stage<C: HasAvx2, const FIRST: usize, const SLOT: usize, const PACE: usize>(
    x: &mut [__m256i; 16],
    memory: &mut __m256i,
    sum: &mut Sum,
    key: &MacKey,
    group: &[MacBlock; PACE],
) {
    // SAFETY: this touches `memory`, the masks, the key's first three fields, a block that is
    // within `group`, and registers that it declares.
    unsafe {
        match (C::AVX512, SLOT < PACE) {
            (false, true) => {
                stage!(with_shifts, asm_with_step(sum, key, group, SLOT;), x, step_part, memory)
            }
            (false, false) => stage!(with_shifts, plain_asm(), x, nothing, memory),
            (true, true) => {
                stage!(with_rotations, asm_with_step(sum, key, group, SLOT;), x, step_part)
            }
            (true, false) => stage!(with_rotations, plain_asm(), x, nothing),
        }
    }
}
