//! The scalar Poly1305 step in assembly: 24 instructions, and no flag is ever saved to a register.
//!
//! It is `radix64::step`, whose comment has the algebra and whose assertions bound every sum here.

use core::arch::asm;

use super::ymm::HasAvx2;
use crate::kernel::mac::{MacBlock, MacKey, Sum};

#[inline(always)]
pub(in crate::backend) fn step(
    _: impl HasAvx2,
    mut sum: Sum,
    key: &MacKey,
    block: &MacBlock,
) -> Sum {
    // SAFETY: the token proves BMI2. This reads the block's 16 bytes and the key's first three
    // fields, and writes only registers that it declares.
    unsafe {
        asm!(
            // h = (rdx, h1, h2) += block + 2^128
            "add rdx, [{block}]",
            "adc {h1}, [{block} + 8]",
            "adc {h2}, 1",
            // middle = (h1, upper) = h0·r1 + h1·r0;  lower = (rdx, x) = h0·r0 + h1·s1
            "mulx {upper}, {y}, [{key} + 8]",
            "mulx {x}, {l}, [{key}]",
            "mov rdx, {h1}",
            "mulx {t}, {h1}, [{key}]",
            "add {h1}, {y}",
            "adc {upper}, {t}",
            "mov {y}, {h2}",
            "imul {y}, [{key}]",
            "mulx {t}, rdx, [{key} + 16]",
            "imul {h2}, [{key} + 16]",
            // upper += h2·r0;  lower += 2^64·h2·s1
            "add {upper}, {y}",
            "add rdx, {l}",
            "adc {x}, {t}",
            "add {x}, {h2}",
            // h = lower + 2^64·h1 + 2^128·(upper mod 4) + 5·(upper / 4)
            "mov {h2}, {upper}",
            "and {h2:e}, 3",
            "shr {upper}, 2",
            "lea {upper}, [{upper} + 4*{upper}]",
            "add rdx, {upper}",
            "adc {h1}, {x}",
            "adc {h2}, 0",
            inout("rdx") sum.low,
            h1 = inout(reg) sum.high,
            h2 = inout(reg) sum.top,
            key = in(reg) key,
            block = in(reg) block,
            upper = out(reg) _,
            x = out(reg) _,
            y = out(reg) _,
            l = out(reg) _,
            t = out(reg) _,
            options(readonly, nostack),
        );
    }
    sum
}
