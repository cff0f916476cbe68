//! The `ChaCha20` class.

use chasse::{Error, Text, hazmat};
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::buffer::{Buffer, pair};
use crate::errors::{refuse_copy, to_exception};
use crate::gil::release_if_long;
use crate::new_bytes::NewBytes;

const BLOCK_LEN: u128 = 64;

/// The three nonce lengths behind one interface.
trait Stream: Send + Sync {
    fn apply(&mut self, text: Text<'_>) -> Result<(), Error>;
    fn seek(&mut self, position: u128) -> Result<(), Error>;
    fn position(&self) -> u128;
    fn remaining(&self) -> u128;
}

impl<const NONCE_LEN: usize> Stream for hazmat::ChaCha<20, NONCE_LEN> {
    fn apply(&mut self, text: Text<'_>) -> Result<(), Error> {
        self.apply_keystream_text(text)
    }

    fn seek(&mut self, position: u128) -> Result<(), Error> {
        Self::seek(self, position)
    }

    fn position(&self) -> u128 {
        Self::position(self)
    }

    fn remaining(&self) -> u128 {
        Self::remaining(self)
    }
}

/// The seekable ChaCha20 stream, which encrypts but does not authenticate.
///
/// A 12-byte nonce selects RFC 8439's stream, with a 32-bit counter; 8 bytes the
/// original and 24 bytes XChaCha20, both with a 64-bit counter. The stream starts
/// at the 64-byte block numbered counter. One thread at a time may use an object.
#[pyclass(module = "chasse")]
pub(crate) struct ChaCha20(Box<dyn Stream>);

#[pymethods]
impl ChaCha20 {
    #[new]
    #[pyo3(signature = (key, nonce, counter = 0))]
    fn new(
        py: Python<'_>,
        key: Buffer<'_, '_>,
        nonce: Buffer<'_, '_>,
        counter: u64,
    ) -> PyResult<Self> {
        let key = key.array("ChaCha20 key")?;
        let mut stream: Box<dyn Stream> = match nonce.len() {
            8 => Box::new(hazmat::ChaCha20Legacy::new(key, nonce.array("Nonce")?)),
            12 if counter > u32::MAX.into() => {
                return Err(PyOverflowError::new_err(
                    "with a 12-byte nonce, counter must be below 2**32",
                ));
            }
            12 => Box::new(hazmat::ChaCha20::new(key, nonce.array("Nonce")?)),
            24 => Box::new(hazmat::XChaCha20::new(key, nonce.array("Nonce")?)),
            len => {
                return Err(PyValueError::new_err(format!(
                    "Nonce must be 8, 12 or 24 bytes, not {len}; the counter is a separate argument"
                )));
            }
        };
        let start = u128::from(counter) * BLOCK_LEN;
        stream
            .seek(start)
            .map_err(|error| to_exception(py, error))?;
        Ok(Self(stream))
    }

    /// Return data XORed with the next bytes of the keystream.
    ///
    /// Raise OverflowError, and stay in place, if the stream would run out.
    fn update<'py>(
        &mut self,
        py: Python<'py>,
        data: Buffer<'_, 'py>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let input = data.bytes();
        // Before memory is taken for the result.
        if input.len() as u128 > self.0.remaining() {
            return Err(to_exception(py, Error::TooLong));
        }
        let mut output = NewBytes::new(py, input.len())?;
        let blank = output.blank();
        release_if_long(py, input.len(), || {
            self.0.apply(Text::in_place(blank.starting_with(input)))
        })?;
        Ok(output.finish())
    }

    /// Like update, but write to the start of buf; return the length of data.
    ///
    /// buf may start where data starts. Any other overlap is a ValueError.
    fn update_into<'py>(
        &mut self,
        py: Python<'py>,
        mut data: Buffer<'_, 'py>,
        mut buf: Buffer<'_, 'py>,
    ) -> PyResult<usize> {
        let len = data.len();
        buf.require_writable()?;
        if buf.len() < len {
            let message = format!("buffer must be at least {len} bytes, not {}", buf.len());
            return Err(PyValueError::new_err(message));
        }
        buf.truncate(len);
        let text = pair(&mut data, &mut buf, None)?.text;
        release_if_long(py, len, || self.0.apply(text))?;
        Ok(len)
    }

    /// Move to a byte of the keystream, counted from the start of block 0.
    fn seek(&mut self, py: Python<'_>, position: u128) -> PyResult<()> {
        self.0
            .seek(position)
            .map_err(|error| to_exception(py, error))
    }

    /// Return the position in bytes, counted from the start of block 0.
    fn tell(&self) -> u128 {
        self.0.position()
    }

    fn __reduce__(&self) -> PyResult<()> {
        refuse_copy("ChaCha20", "both copies would use the same keystream")
    }
}
