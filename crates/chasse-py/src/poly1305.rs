//! The `Poly1305` class.

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::buffer::Buffer;
use crate::errors::{refuse_copy, registered};
use crate::gil::release_if_long;

/// The Poly1305 authenticator. Its 32-byte key must serve one message only.
///
/// One thread at a time may use an object.
#[pyclass(module = "chasse")]
pub(crate) struct Poly1305(Option<Box<chasse::Poly1305>>);

fn already_finalized(py: Python<'_>) -> PyErr {
    registered(
        py,
        "AlreadyFinalized",
        Some("this Poly1305 was already finalized"),
    )
}

impl Poly1305 {
    fn of_message(py: Python<'_>, key: Buffer<'_, '_>, data: Buffer<'_, '_>) -> PyResult<Self> {
        let mut mac = Self::new(key)?;
        mac.update(py, data)?;
        Ok(mac)
    }

    /// Moving the state out of its box would leave the key behind, unwiped.
    fn take(&mut self, py: Python<'_>) -> PyResult<chasse::Poly1305> {
        let state = self.0.take().ok_or_else(|| already_finalized(py))?;
        Ok(chasse::Poly1305::clone(&state))
    }
}

#[pymethods]
impl Poly1305 {
    #[new]
    fn new(key: Buffer<'_, '_>) -> PyResult<Self> {
        let state = chasse::Poly1305::new(key.array("Poly1305 key")?);
        Ok(Self(Some(Box::new(state))))
    }

    /// Return the 16-byte tag of data.
    #[staticmethod]
    fn generate_tag<'py>(
        py: Python<'py>,
        key: Buffer<'_, 'py>,
        data: Buffer<'_, 'py>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        Self::of_message(py, key, data)?.finalize(py)
    }

    /// Raise InvalidSignature unless tag is the tag of data, in constant time.
    #[staticmethod]
    fn verify_tag(
        py: Python<'_>,
        key: Buffer<'_, '_>,
        data: Buffer<'_, '_>,
        tag: Buffer<'_, '_>,
    ) -> PyResult<()> {
        Self::of_message(py, key, data)?.verify(tag)
    }

    /// Append data to the message.
    fn update(&mut self, py: Python<'_>, data: Buffer<'_, '_>) -> PyResult<()> {
        let state = self.0.as_mut().ok_or_else(|| already_finalized(py))?;
        let data = data.bytes();
        release_if_long(py, data.len(), || {
            state.update(data);
            Ok(())
        })
    }

    /// End the message and return its 16-byte tag.
    fn finalize<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &self.take(py)?.finish()))
    }

    /// End the message; raise InvalidSignature unless tag is its tag, in constant time.
    fn verify(&mut self, tag: Buffer<'_, '_>) -> PyResult<()> {
        let state = self.take(tag.py())?;
        match tag.bytes().try_into().map(|tag| state.verify(tag)) {
            Ok(Ok(())) => Ok(()),
            _ => Err(registered(
                tag.py(),
                "InvalidSignature",
                Some("the tag does not match"),
            )),
        }
    }

    fn __reduce__(&self) -> PyResult<()> {
        refuse_copy("Poly1305", "two tags under one key let anyone forge more")
    }
}
