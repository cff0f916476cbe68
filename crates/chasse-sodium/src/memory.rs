//! The caller's pointers, which may be null or overlap, as types that may not.

use std::borrow::Cow;
use std::{ptr, slice};

use chasse::Text;

use crate::host::misuse;

/// A length of at most `max`. More is misuse, as is more than memory can hold.
#[inline]
pub(crate) fn length(len: u64, max: u64) -> usize {
    if len > max.min(isize::MAX as u64) {
        misuse();
    }
    len as usize
}

/// # Safety
/// The pointer contract, and nothing writes to the bytes during `'a`.
#[inline]
pub(crate) unsafe fn input<'a>(start: *const u8, len: u64) -> &'a [u8] {
    match length(len, u64::MAX) {
        0 => &[],
        // SAFETY: our caller's promise.
        len => unsafe { slice::from_raw_parts(start, len) },
    }
}

/// `input`, copied to the heap in the rare case that writing the output would change it. The copy
/// is not wiped, so this is for associated data and ciphertext.
#[inline]
pub(crate) fn apart_from(input: &[u8], output: *const u8, output_len: usize) -> Cow<'_, [u8]> {
    if overlap(input.as_ptr(), input.len(), output, output_len) {
        Cow::Owned(input.to_vec())
    } else {
        Cow::Borrowed(input)
    }
}

/// Input that overlaps the output is moved there first, and then worked on in place.
///
/// # Safety
/// The pointer contract. During `'a` nothing else uses the output or writes to the input.
#[inline]
pub(crate) unsafe fn text<'a>(mut input: *const u8, output: *mut u8, len: usize) -> Text<'a> {
    if len == 0 {
        return Text::in_place(&mut []);
    }
    // SAFETY: our caller's promise, and after the move the two are the same or disjoint.
    unsafe {
        if input != output && overlap(input, len, output, len) {
            ptr::copy(input, output, len);
            input = output;
        }
        Text::from_raw(input, output, len)
    }
}

/// Stores a result that the caller may have declined with a null pointer.
///
/// # Safety
/// `place` is null or valid.
#[inline]
pub(crate) unsafe fn report<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: our caller's promise.
        unsafe { place.write_unaligned(value) }
    }
}

#[inline]
fn overlap(one: *const u8, one_len: usize, other: *const u8, other_len: usize) -> bool {
    one.addr().max(other.addr()) < (one.addr() + one_len).min(other.addr() + other_len)
}
