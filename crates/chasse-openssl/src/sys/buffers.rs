//! Slices from C's pointers, which may be null or overlap.

use std::{ptr, slice};

use chasse::Text;

use crate::failure::{Failure, Result};

/// # Safety
/// `data` is null, or readable for `len` bytes and unchanged throughout `'a`.
pub unsafe fn optional<'a>(data: *const u8, len: usize) -> Option<&'a [u8]> {
    // SAFETY: it is not null, so the caller vouches for it.
    (!data.is_null()).then(|| unsafe { slice::from_raw_parts(data, len) })
}

/// Like `optional`, but null is acceptable only as the empty slice.
pub unsafe fn required<'a>(data: *const u8, len: usize) -> Result<&'a [u8]> {
    // SAFETY: the contract is the same.
    match unsafe { optional(data, len) } {
        None if len > 0 => Err(Failure::NullInput),
        data => Ok(data.unwrap_or_default()),
    }
}

/// Input that partly overlaps the output is first moved there.
///
/// # Safety
/// For `len` bytes and throughout `'a`, `input` is readable and `output` writable,
/// and nothing else touches them.
pub unsafe fn text<'a>(input: *const u8, output: *mut u8, len: usize) -> Text<'a> {
    let distance = input.addr().abs_diff(output.addr());
    // SAFETY: the text's two sides are disjoint or the same, and `copy` allows overlap.
    unsafe {
        if (1..len).contains(&distance) {
            ptr::copy(input, output, len);
            return Text::from_raw(output, output, len);
        }
        Text::from_raw(input, output, len)
    }
}
