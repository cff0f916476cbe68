//! The word layout's rounds in assembly, with a scalar Poly1305 step spread through each stage.
//!
//! This is a second copy of `round::half_quarter`. Sixteen words and a temporary don't fit in
//! sixteen registers, and the compiler's spills make a double round some 155 to 185 instructions.
//! Here it is 132.
//!
//! ```text
//! ymm0..ymm15   words 0 to 15, except that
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

/// The stage `STAGE` through the macro `$asm`, with `$between` after each of its four parts.
#[rustfmt::skip]
macro_rules! stage {
    ($asm:ident($($arguments:tt)*), $x:ident, $memory:ident, $between:ident) => {
        $asm!(
            $($arguments)*
            half_quarter!("{a0}", "{b0}", "8", "{d0}"), $between!(0),
            half_quarter!("{a1}", "{b1}", "9", "{d1}"), $between!(1),
            half_quarter!("{a2}", "{b2}", "10", "{d2}"), $between!(2),
            half_quarter!("{a3}", "{b3}", in_memory, "{d3}"), $between!(3);
            a0 = const word(STAGE, 0, 0), b0 = const word(STAGE, 1, 0), d0 = const word(STAGE, 3, 0),
            a1 = const word(STAGE, 0, 1), b1 = const word(STAGE, 1, 1), d1 = const word(STAGE, 3, 1),
            a2 = const word(STAGE, 0, 2), b2 = const word(STAGE, 1, 2), d2 = const word(STAGE, 3, 2),
            a3 = const word(STAGE, 0, 3), b3 = const word(STAGE, 1, 3), d3 = const word(STAGE, 3, 3),
            mask = const [32, 64][STAGE % 2],
            bits = const [12, 7][STAGE % 2],
            memory = in(reg) $memory,
            inout("ymm0") $x[0], inout("ymm1") $x[1], inout("ymm2") $x[2], inout("ymm3") $x[3],
            inout("ymm4") $x[4], inout("ymm5") $x[5], inout("ymm6") $x[6], inout("ymm7") $x[7],
            inout("ymm8") $x[8], inout("ymm9") $x[9], inout("ymm10") $x[10], out("ymm11") _,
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
pub(super) fn later_rounds<C: HasAvx2>(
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
        on_registers!(stage::<2>(&mut x, &mut memory, weave.step_or_defer(2)));
        on_registers!(stage::<3>(&mut x, &mut memory, weave.step_or_defer(3)));
        if left == 0 {
            break;
        }
        on_registers!(stage::<0>(&mut x, &mut memory, weave.step_or_defer(0)));
        on_registers!(stage::<1>(&mut x, &mut memory, weave.step_or_defer(1)));
    }
    x[11] = memory.word_11;
    for (word, x) in words.iter_mut().zip(x) {
        word.0 = x;
    }
}

#[inline]
#[target_feature(enable = "avx2,bmi2")]
fn stage<const STAGE: usize>(
    x: &mut [__m256i; 16],
    memory: &mut Memory,
    step: Option<ScalarStep<'_>>,
) {
    // SAFETY: this touches `memory`'s three aligned fields, what `mulx::step` reads, and registers
    // that it declares.
    unsafe {
        match step {
            Some(step) => stage!(asm_with_step(step;), x, memory, step_part),
            None => stage!(plain_asm(), x, memory, nothing),
        }
    }
}
