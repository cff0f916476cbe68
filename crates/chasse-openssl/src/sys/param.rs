//! `OSSL_PARAM`: a named, typed value that either side reads or fills in.

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::{iter, ptr};

use super::buffers;
use crate::failure::{Failure, Result};

const INTEGER: c_uint = 1;
const UNSIGNED_INTEGER: c_uint = 2;
const OCTET_STRING: c_uint = 5;
const UTF8_POINTER: c_uint = 6;
const UNANSWERED: usize = usize::MAX;

/// `data` is null or valid for `data_size` bytes (for one pointer, if the type is a
/// pointer), and writable when the parameter is borrowed mutably.
#[repr(C)]
pub struct Param {
    key: *const c_char,
    data_type: c_uint,
    data: *mut c_void,
    data_size: usize,
    return_size: usize,
}

impl Param {
    pub const END: Self = Self {
        key: ptr::null(),
        data_type: 0,
        data: ptr::null_mut(),
        data_size: 0,
        return_size: 0,
    };

    pub const fn describe_size(name: &'static CStr) -> Self {
        Self::describe(name, UNSIGNED_INTEGER, size_of::<usize>())
    }

    pub const fn describe_unsigned(name: &'static CStr) -> Self {
        Self::describe(name, UNSIGNED_INTEGER, size_of::<c_uint>())
    }

    pub const fn describe_flag(name: &'static CStr) -> Self {
        Self::describe(name, INTEGER, size_of::<c_uint>())
    }

    pub const fn describe_bytes(name: &'static CStr) -> Self {
        Self::describe(name, OCTET_STRING, 0)
    }

    pub const fn describe_text(name: &'static CStr) -> Self {
        Self::describe(name, UTF8_POINTER, 0)
    }

    const fn describe(name: &'static CStr, data_type: c_uint, data_size: usize) -> Self {
        Self {
            key: name.as_ptr(),
            data_type,
            data: ptr::null_mut(),
            data_size,
            return_size: UNANSWERED,
        }
    }

    /// # Safety
    /// `answer` must outlive the parameter.
    pub unsafe fn request_text(name: &'static CStr, answer: *mut *const c_char) -> Self {
        Self {
            data: answer.cast(),
            ..Self::describe_text(name)
        }
    }

    /// Calls `read` on each parameter until one fails.
    ///
    /// # Safety
    /// `params` is null or a terminated array of valid parameters.
    pub unsafe fn read_each(params: *const Self, mut read: impl FnMut(&Self) -> Result) -> Result {
        // SAFETY: the caller vouches for the array, and `walk` yields only its elements.
        unsafe { Self::walk(params.cast_mut()).try_for_each(|param| read(&*param)) }
    }

    /// Calls `answer` on each parameter until one fails.
    ///
    /// # Safety
    /// As for `read_each`, and the parameters and their data are writable.
    pub unsafe fn answer_each(
        params: *mut Self,
        mut answer: impl FnMut(&mut Self) -> Result,
    ) -> Result {
        // SAFETY: the caller vouches for the array, and `walk` yields each element once.
        unsafe { Self::walk(params).try_for_each(|param| answer(&mut *param)) }
    }

    unsafe fn walk(first: *mut Self) -> impl Iterator<Item = *mut Self> {
        iter::successors(Some(first), |param| Some(param.wrapping_add(1)))
            // SAFETY: reading stops at the terminator, which is part of the array.
            .take_while(|param| !param.is_null() && unsafe { !(**param).key.is_null() })
    }

    pub fn name(&self) -> &[u8] {
        if self.key.is_null() {
            return b"";
        }
        // SAFETY: a key is a C string that outlives its parameter.
        unsafe { CStr::from_ptr(self.key) }.to_bytes()
    }

    pub fn size(&self) -> usize {
        self.data_size
    }

    /// `None` if the parameter has a size but no data.
    pub fn bytes(&self) -> Result<Option<&[u8]>> {
        match self.data_type {
            OCTET_STRING => Ok(self.data()),
            _ => Err(Failure::UnreadableParameter),
        }
    }

    /// Checks an integer of any width against the only value that it may have.
    pub fn must_equal(&self, expected: usize, otherwise: Failure) -> Result {
        let (INTEGER | UNSIGNED_INTEGER, Some(data)) = (self.data_type, self.data()) else {
            return Err(Failure::UnreadableParameter);
        };
        let equal =
            (0..data.len()).all(|index| data[index] == native_byte(expected, index, data.len()));
        if equal && !data.is_empty() {
            Ok(())
        } else {
            Err(otherwise)
        }
    }

    /// Every answer of this provider is below 128, and so fits any width and sign.
    pub fn set_integer(&mut self, value: usize) -> Result {
        if !matches!(self.data_type, INTEGER | UNSIGNED_INTEGER) {
            return Err(Failure::UnwritableParameter);
        }
        self.return_size = match self.data_mut() {
            None => size_of::<usize>(),
            Some([]) => return Err(Failure::UnwritableParameter),
            Some(data) => {
                let width = data.len();
                for (index, byte) in data.iter_mut().enumerate() {
                    *byte = native_byte(value, index, width);
                }
                width
            }
        };
        Ok(())
    }

    /// Without a buffer, the caller learns only the size.
    pub fn set_bytes(&mut self, value: &[u8]) -> Result {
        if self.data_type != OCTET_STRING {
            return Err(Failure::UnwritableParameter);
        }
        self.return_size = value.len();
        if let Some(data) = self.data_mut() {
            data.get_mut(..value.len())
                .ok_or(Failure::UnwritableParameter)?
                .copy_from_slice(value);
        }
        Ok(())
    }

    /// Hands out a pointer, so `value` should live as long as the provider.
    pub fn set_text(&mut self, value: &CStr) -> Result {
        if self.data_type != UTF8_POINTER {
            return Err(Failure::UnwritableParameter);
        }
        self.return_size = value.count_bytes();
        if !self.data.is_null() {
            // SAFETY: the data of a pointer type is room for one pointer.
            unsafe {
                self.data
                    .cast::<*const c_char>()
                    .write_unaligned(value.as_ptr())
            };
        }
        Ok(())
    }

    fn data(&self) -> Option<&[u8]> {
        // SAFETY: the type's invariant; callers have ruled out pointer types.
        unsafe { buffers::optional(self.data.cast(), self.data_size) }
    }

    fn data_mut(&mut self) -> Option<&mut [u8]> {
        // SAFETY: as in `data`, and the borrow is mutable.
        (!self.data.is_null())
            .then(|| unsafe { std::slice::from_raw_parts_mut(self.data.cast(), self.data_size) })
    }
}

/// Byte `index` of `value`, stored in `width` bytes in this machine's order.
fn native_byte(value: usize, index: usize, width: usize) -> u8 {
    let significance = if cfg!(target_endian = "little") {
        index
    } else {
        width - 1 - index
    };
    value.to_le_bytes().get(significance).copied().unwrap_or(0)
}
