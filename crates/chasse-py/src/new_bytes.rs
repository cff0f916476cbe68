//! A `bytes` object that is filled after it is made.
//!
//! `PyBytes::new_with` would touch every page of a long result with the GIL
//! held, and can't have a batch of results open at once.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use pyo3::exceptions::PyOverflowError;
use pyo3::ffi;
use pyo3::prelude::*;

pub(crate) struct NewBytes<'py> {
    object: Bound<'py, PyAny>,
    len: usize,
    initialised: bool,
}

/// The memory of a [`NewBytes`], which can be used without the GIL.
pub(crate) struct Blank<'a> {
    memory: &'a mut [MaybeUninit<u8>],
    initialised: &'a mut bool,
}

impl<'py> NewBytes<'py> {
    #[inline]
    pub(crate) fn new(py: Python<'py>, len: usize) -> PyResult<Self> {
        let size = len
            .try_into()
            .map_err(|_| PyOverflowError::new_err("the result is too long for bytes"))?;
        // SAFETY: the thread is attached. Given no source, the function returns
        // a new reference to uninitialised bytes, or null with an exception set.
        let object = unsafe {
            Bound::from_owned_ptr_or_err(py, ffi::PyBytes_FromStringAndSize(ptr::null(), size))
        }?;
        Ok(Self {
            object,
            len,
            initialised: false,
        })
    }

    #[inline]
    pub(crate) fn blank(&mut self) -> Blank<'_> {
        // SAFETY: the object is a `bytes` of this length that Python code has not
        // seen. Only the empty one is shared, and that has nothing to write to.
        let memory = unsafe {
            slice::from_raw_parts_mut(ffi::PyBytes_AsString(self.object.as_ptr()).cast(), self.len)
        };
        Blank {
            memory,
            initialised: &mut self.initialised,
        }
    }

    #[inline]
    pub(crate) fn finish(self) -> Bound<'py, PyAny> {
        assert!(self.initialised, "a result was never written");
        self.object
    }
}

impl<'a> Blank<'a> {
    #[inline]
    pub(crate) fn zeroed(self) -> &'a mut [u8] {
        self.memory.fill(MaybeUninit::new(0));
        *self.initialised = true;
        // SAFETY: every byte has just been initialised.
        unsafe { slice::from_raw_parts_mut(self.memory.as_mut_ptr().cast(), self.memory.len()) }
    }
}
