//! The scalar Poly1305 step in assembly: 23 instructions, in parts that can go between others.
//!
//! It is `radix64::step`, whose comment has the algebra and whose assertions bound every sum here.

use crate::leaf::mac::{MacBlock, MacKey, Sum};

/// A sixth of the step. No flag lives from one part to the next.
macro_rules! step_part {
    // h += (x, y) + 2^128;  (middle, upper) = h0·r1
    (0) => {
        "adds  {h0}, {h0}, {x}
         adcs  {h1}, {h1}, {y}
         adc   {h2}, {h2}, {one}
         mul   {middle}, {h0}, {r1}
         umulh {upper}, {h0}, {r1}"
    };
    // (x, y) = h1·r0
    (1) => {
        "mul   {x}, {h1}, {r0}
         umulh {y}, {h1}, {r0}"
    };
    // (middle, upper) += (x, y);  (h0, y) = h0·r0
    (2) => {
        "adds  {middle}, {middle}, {x}
         adc   {upper}, {upper}, {y}
         umulh {y}, {h0}, {r0}
         mul   {h0}, {h0}, {r0}"
    };
    // (x, h1) = h1·s1
    (3) => {
        "mul   {x}, {h1}, {s1}
         umulh {h1}, {h1}, {s1}"
    };
    // upper += h2·r0;  y += h2·s1
    (4) => {
        "madd  {upper}, {h2}, {r0}, {upper}
         madd  {y}, {h2}, {s1}, {y}"
    };
    // h = (h0, h1) + (x, y) + 2^64·middle + 2^128·(upper mod 4) + 5·(upper / 4)
    (5) => {
        "adds  {h0}, {h0}, {x}
         adc   {h1}, {h1}, {y}
         and   {x}, {upper}, #-4
         and   {h2}, {upper}, #3
         add   {x}, {x}, {upper}, lsr #2
         adds  {h0}, {h0}, {x}
         adcs  {h1}, {h1}, {middle}
         adc   {h2}, {h2}, xzr"
    };
}

/// `asm!` for lines that include the six parts, with the operands that those need.
macro_rules! asm_with_step {
    ($sum:expr, $key:expr, $block:expr; $($lines:expr),*; $($operands:tt)*) => {
        core::arch::asm!(
            $($lines),*,
            h0 = inout(reg) $sum.low,
            h1 = inout(reg) $sum.high,
            h2 = inout(reg) $sum.top,
            x = inout(reg) u64::from_le_bytes($block.as_chunks().0[0]) => _,
            y = inout(reg) u64::from_le_bytes($block.as_chunks().0[1]) => _,
            one = in(reg) 1_u64,
            r0 = in(reg) $key.r0,
            r1 = in(reg) $key.r1,
            s1 = in(reg) $key.s1,
            middle = out(reg) _,
            upper = out(reg) _,
            $($operands)*
        )
    };
}

#[inline(always)]
pub(super) fn step(mut sum: Sum, key: &MacKey, block: &MacBlock) -> Sum {
    // SAFETY: base instructions, on registers that it declares.
    unsafe {
        asm_with_step!(
            sum, key, block;
            step_part!(0), step_part!(1), step_part!(2), step_part!(3), step_part!(4), step_part!(5);
            options(pure, nomem, nostack),
        );
    }
    sum
}
