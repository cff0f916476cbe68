//! Python's buffers as Rust slices, without a copy.
//!
//! An export keeps its memory in place and of the same length until it is
//! released. Nothing can stop another thread from writing to that memory, so
//! the package's documentation forbids it, as it must for any extension.

use std::ptr::NonNull;
use std::slice;

use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// The bytes of an argument.
pub(crate) struct Buffer<'py> {
    memory: NonNull<[u8]>,
    writable: bool,
    _owner: Owner<'py>,
}

#[expect(dead_code, reason = "held only to keep the memory alive")]
enum Owner<'py> {
    /// The usual argument, which is immutable and so needs no export.
    Bytes(Bound<'py, PyBytes>),
    Export(Export<'py>),
}

struct Export<'py> {
    /// From `Box::leak`: a view may point into itself, so it must not move.
    view: NonNull<ffi::Py_buffer>,
    _attached: Python<'py>,
}

impl Drop for Export<'_> {
    fn drop(&mut self) {
        // SAFETY: the thread is attached, and the view is a live allocation that
        // only this value owns. Releasing a view that was never filled does nothing.
        unsafe {
            ffi::PyBuffer_Release(self.view.as_ptr());
            drop(Box::from_raw(self.view.as_ptr()));
        }
    }
}

impl<'py> FromPyObject<'_, 'py> for Buffer<'py> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        match object.cast_exact::<PyBytes>() {
            Ok(bytes) => Ok(Self {
                memory: bytes.as_bytes().into(),
                writable: false,
                _owner: Owner::Bytes(bytes.to_owned()),
            }),
            Err(_) => Self::export(&object),
        }
    }
}

impl<'py> Buffer<'py> {
    // PyO3's `PyUntypedBuffer` refuses ctypes arrays, whose views have no strides.
    fn export(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let export = Export {
            view: Box::leak(Box::new(ffi::Py_buffer::new())).into(),
            _attached: object.py(),
        };
        let view = export.view.as_ptr();
        // SAFETY: the thread is attached, and both pointers are to live values.
        if unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), view, ffi::PyBUF_STRIDES) } != 0 {
            return Err(PyErr::fetch(object.py()));
        }
        // SAFETY: the call above filled the view.
        let (view, contiguous) = unsafe { (&*view, ffi::PyBuffer_IsContiguous(view, b'C' as _)) };
        if contiguous == 0 {
            return Err(PyBufferError::new_err("the buffer is not C-contiguous"));
        }
        // Only an empty buffer can be null.
        let start = NonNull::new(view.buf.cast()).unwrap_or(NonNull::dangling());
        Ok(Self {
            memory: NonNull::slice_from_raw_parts(start, view.len as usize),
            writable: view.readonly == 0,
            _owner: Owner::Export(export),
        })
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.memory.len()
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: the owner keeps the memory alive. This crate writes to a buffer
        // only through `Text`, which excludes the call's other slices.
        unsafe { self.memory.as_ref() }
    }

    /// The bytes of a key or a nonce; `name` is for the error message.
    #[inline]
    pub(crate) fn array<const LEN: usize>(&self, name: &str) -> PyResult<&[u8; LEN]> {
        self.bytes().try_into().map_err(|_| {
            PyValueError::new_err(format!("{name} must be {LEN} bytes, not {}", self.len()))
        })
    }

    pub(crate) fn require_writable(&self) -> PyResult<()> {
        if !self.writable {
            return Err(PyTypeError::new_err("buf is not writable"));
        }
        Ok(())
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.memory = NonNull::slice_from_raw_parts(self.memory.cast(), len.min(self.len()));
    }

    fn start(&self) -> usize {
        self.memory.addr().get()
    }

    fn overlaps(&self, other: &Self) -> bool {
        let end = |buffer: &Self| buffer.start() + buffer.len();
        self.start().max(other.start()) < end(self).min(end(other))
    }
}

/// Associated data, where `None` means none.
#[inline]
pub(crate) fn bytes_or_empty<'a>(buffer: Option<&'a Buffer<'_>>) -> &'a [u8] {
    buffer.map_or(&[], Buffer::bytes)
}

/// What a call reads and where it writes.
pub(crate) enum Text<'a> {
    /// The output, which begins where the input does.
    InPlace(&'a mut [u8]),
    Apart(&'a [u8], &'a mut [u8]),
}

impl<'a> Text<'a> {
    /// Pairs `data` with `buf`, and returns the associated data with them.
    ///
    /// Any other argument of the call, such as a nonce, may lie within `buf`,
    /// and so must be copied first.
    pub(crate) fn new<'py>(
        data: &'a mut Buffer<'py>,
        buf: &'a mut Buffer<'py>,
        aad: Option<&'a Buffer<'py>>,
    ) -> PyResult<(Self, &'a [u8])> {
        buf.require_writable()?;
        if aad.is_some_and(|aad| aad.overlaps(buf)) {
            return Err(PyValueError::new_err("associated_data overlaps buf"));
        }
        let in_place = data.start() == buf.start();
        if !in_place && data.overlaps(buf) {
            return Err(PyValueError::new_err(
                "data and buf overlap; to work in place they must start at the same byte",
            ));
        }
        // SAFETY: the export is writable and lives for `'a`. It is disjoint from
        // the associated data, and from `data` wherever that is read; both
        // buffers are borrowed exclusively, so no earlier slice of them is alive.
        let output = unsafe { slice::from_raw_parts_mut(buf.memory.as_ptr().cast(), buf.len()) };
        let text = if in_place {
            Self::InPlace(output)
        } else {
            Self::Apart(data.bytes(), output)
        };
        Ok((text, bytes_or_empty(aad)))
    }
}
