//! One type for working in place and out of place, so that each kernel exists once.

use core::marker::PhantomData;
use core::ops::Range;
use core::slice;

use crate::Error;

/// An input and an output of the same length, which are either the same bytes or disjoint.
///
/// Reading borrows it and writing borrows it mutably, so the two never overlap in time.
pub(crate) struct Text<'a> {
    input: *const u8,
    output: *mut u8,
    len: usize,
    borrows: PhantomData<(&'a [u8], &'a mut [u8])>,
}

// SAFETY: it stands for a `&[u8]` and a `&mut [u8]`, which are both `Send`.
unsafe impl Send for Text<'_> {}

impl<'a> Text<'a> {
    #[inline(always)]
    pub fn in_place(buffer: &'a mut [u8]) -> Self {
        let (len, output) = (buffer.len(), buffer.as_mut_ptr());
        Self {
            input: output,
            output,
            len,
            borrows: PhantomData,
        }
    }

    #[inline(always)]
    pub fn separate(input: &'a [u8], output: &'a mut [u8]) -> Result<Self, Error> {
        if input.len() != output.len() {
            return Err(Error::LengthMismatch);
        }
        Ok(Self {
            input: input.as_ptr(),
            ..Self::in_place(output)
        })
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn is_in_place(&self) -> bool {
        self.input == self.output
    }

    #[inline(always)]
    pub fn input(&self) -> &[u8] {
        // SAFETY: the pointer came from a slice that is still borrowed, and only `output_mut` can
        // write to it, which this borrow of `self` rules out.
        unsafe { slice::from_raw_parts(self.input, self.len) }
    }

    #[inline(always)]
    pub fn output(&self) -> &[u8] {
        // SAFETY: as for `input`.
        unsafe { slice::from_raw_parts(self.output, self.len) }
    }

    #[inline(always)]
    pub fn output_mut(&mut self) -> &mut [u8] {
        // SAFETY: the pointer came from a mutable slice that is still borrowed, and this borrow of
        // `self` rules out every other view of it.
        unsafe { slice::from_raw_parts_mut(self.output, self.len) }
    }

    /// The input and the output, for assembly that uses both at once.
    #[cfg(armv7_backend)]
    #[inline(always)]
    pub fn pointers(&mut self) -> (*const u8, *mut u8) {
        (self.input, self.output)
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> Text<'_> {
        Text { ..*self }
    }

    #[inline(always)]
    pub fn slice(&mut self, range: Range<usize>) -> Text<'_> {
        self.reborrow()
            .split_at(range.end)
            .0
            .split_at(range.start)
            .1
    }

    #[inline(always)]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        assert!(middle <= self.len);
        // SAFETY: `middle` is within both slices, and the two parts share no byte.
        let (input, output) = unsafe { (self.input.add(middle), self.output.add(middle)) };
        (
            Self {
                len: middle,
                ..self
            },
            Self {
                input,
                output,
                len: self.len - middle,
                ..self
            },
        )
    }
}
