//! The word layout's rounds in assembly, with a scalar Poly1305 step spread through each stage.
//!
//! These are further copies of `round::half_quarter`. Sixteen words and a temporary don't fit in
//! sixteen registers, and the compiler's spills make a double round some 155 to 185 instructions.
//! Here it is 132, or 96 with AVX-512's rotations.
//!
//! ```text
//! ymm0..ymm15   words 0 to 15, except that without those rotations
//! ymm11         is the temporary, and
//! [memory]      holds word 11, then the two shuffle masks.
//! ```

use core::arch::asm;
use core::arch::x86_64::__m256i;

use super::ymm::{HasAvx2, ROTATIONS, Rotations, Ymm};
use crate::kernel::simd::pass::{ScalarStep, Weave};

#[repr(C)]
struct Memory {
    word_11: __m256i,
    rotations: Rotations,
}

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
            "vpshufb ymm", $d, ", ymm", $d, ", [{memory} + {mask}]\n",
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

/// The stage `STAGE` through the macro `$asm`, with `$between` after each of its four parts.
#[rustfmt::skip]
macro_rules! stage {
    (with_shifts, $asm:ident($($arguments:tt)*), $x:ident, $between:ident, $memory:ident) => {
        stage!(
            $asm($($arguments)*), $x,
            half_quarter!("{a0}", "{b0}", "8", "{d0}"), $between!(0),
            half_quarter!("{a1}", "{b1}", "9", "{d1}"), $between!(1),
            half_quarter!("{a2}", "{b2}", "10", "{d2}"), $between!(2),
            half_quarter!("{a3}", "{b3}", in_memory, "{d3}"), $between!(3);
            mask = const [32, 64][STAGE % 2],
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
            d_bits = const [16, 8][STAGE % 2],
        )
    };
    ($asm:ident($($arguments:tt)*), $x:ident, $($lines:expr),*; $($operands:tt)*) => {
        $asm!(
            $($arguments)* $($lines),*;
            $($operands)*
            a0 = const word(STAGE, 0, 0), b0 = const word(STAGE, 1, 0), d0 = const word(STAGE, 3, 0),
            a1 = const word(STAGE, 0, 1), b1 = const word(STAGE, 1, 1), d1 = const word(STAGE, 3, 1),
            a2 = const word(STAGE, 0, 2), b2 = const word(STAGE, 1, 2), d2 = const word(STAGE, 3, 2),
            a3 = const word(STAGE, 0, 3), b3 = const word(STAGE, 1, 3), d3 = const word(STAGE, 3, 3),
            bits = const [12, 7][STAGE % 2],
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
    4 * row + (column + (row + 2) * (stage / 2)) % 4
}

macro_rules! plain_asm {
    ($($lines:expr),*; $($operands:tt)*) => { asm!($($lines),*, $($operands)*) };
}

macro_rules! nothing {
    ($part:literal) => {
        ""
    };
}

/// Implements `Machine::later_rounds`.
#[inline(always)]
pub(in crate::backend) fn later_rounds<C: HasAvx2>(
    words: &mut [Ymm<C>; 16],
    doubles: u32,
    weave: &mut impl Weave,
) {
    let mut x = [words[0].0; 16];
    for (x, word) in x.iter_mut().zip(&*words) {
        *x = word.0;
    }
    let mut memory = Memory {
        word_11: x[11],
        rotations: ROTATIONS,
    };
    for left in (0..doubles).rev() {
        on_registers!(stage::<C, 2>(&mut x, &mut memory, weave.step_or_defer(2)));
        on_registers!(stage::<C, 3>(&mut x, &mut memory, weave.step_or_defer(3)));
        if left == 0 {
            break;
        }
        on_registers!(stage::<C, 0>(&mut x, &mut memory, weave.step_or_defer(0)));
        on_registers!(stage::<C, 1>(&mut x, &mut memory, weave.step_or_defer(1)));
    }
    if !C::AVX512 {
        x[11] = memory.word_11;
    }
    for (word, x) in words.iter_mut().zip(x) {
        word.0 = x;
    }
}

/// # Safety
///
/// The caller must hold a `C` or a vector that was made with one.
#[inline]
#[target_feature(enable = "avx2,bmi2")]
unsafe fn stage<C: HasAvx2, const STAGE: usize>(
    x: &mut [__m256i; 16],
    memory: &mut Memory,
    step: Option<ScalarStep<'_>>,
) {
    // SAFETY: `C` proves the instructions. They touch `memory`'s three aligned fields, what
    // `mulx::step` reads, and registers that are declared.
    unsafe {
        match (C::AVX512, step) {
            (false, Some(step)) => stage!(with_shifts, asm_with_step(step;), x, step_part, memory),
            (false, None) => stage!(with_shifts, plain_asm(), x, nothing, memory),
            (true, Some(step)) => stage!(with_rotations, asm_with_step(step;), x, step_part),
            (true, None) => stage!(with_rotations, plain_asm(), x, nothing),
        }
    }
}
