//! The AEAD classes, and their methods for one message.

use chasse::{Aead, Error, KEY_LEN, TAG_LEN};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::batch::{self, Direction};
use crate::buffer::{Buffer, Text, bytes_or_empty};
use crate::errors::to_exception;
use crate::gil::release_if_long;
use crate::new_bytes::NewBytes;

/// Splits a sealed message into its ciphertext and its tag.
pub(crate) fn split_tag(sealed: &[u8]) -> Result<(&[u8], &[u8; TAG_LEN]), Error> {
    sealed.split_last_chunk().ok_or(Error::Authentication)
}

/// Refuses an overlong text before memory is taken for the result.
#[inline]
pub(crate) fn check_text_len<const NONCE_LEN: usize>(len: usize) -> PyResult<()> {
    if len as u64 > Aead::<NONCE_LEN>::MAX_TEXT_LEN {
        return Err(to_exception(Error::TooLong));
    }
    Ok(())
}

/// Seals into an output that is one tag longer than the plaintext.
#[inline]
pub(crate) fn seal<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    nonce: &[u8; NONCE_LEN],
    aad: &[u8],
    text: Text<'_>,
) -> Result<(), Error> {
    let (plaintext, sealed) = match text {
        Text::InPlace(buffer) => (None, buffer),
        Text::Apart(input, output) => (Some(input), output),
    };
    let (ciphertext, tag) = sealed.split_last_chunk_mut().ok_or(Error::NoRoomForTag)?;
    *tag = match plaintext {
        None => cipher.seal_in_place(nonce, aad, ciphertext),
        Some(plaintext) => cipher.seal_into(nonce, aad, plaintext, ciphertext),
    }?;
    Ok(())
}

/// One call's arguments, with the nonce checked and copied.
struct Call<'a, 'py, const NONCE_LEN: usize> {
    py: Python<'py>,
    cipher: &'a Aead<NONCE_LEN>,
    nonce: [u8; NONCE_LEN],
    data: Buffer<'py>,
    aad: Option<Buffer<'py>>,
}

impl<'a, 'py, const NONCE_LEN: usize> Call<'a, 'py, NONCE_LEN> {
    #[inline]
    fn new(
        py: Python<'py>,
        cipher: &'a Aead<NONCE_LEN>,
        nonce: Buffer<'py>,
        data: Buffer<'py>,
        aad: Option<Buffer<'py>>,
    ) -> PyResult<Self> {
        Ok(Self {
            py,
            cipher,
            nonce: *nonce.array("Nonce")?,
            data,
            aad,
        })
    }

    #[inline]
    fn encrypt(self) -> PyResult<Bound<'py, PyAny>> {
        let (plaintext, aad) = (self.data.bytes(), bytes_or_empty(self.aad.as_ref()));
        check_text_len::<NONCE_LEN>(plaintext.len())?;
        let mut sealed = NewBytes::new(self.py, plaintext.len() + TAG_LEN)?;
        let blank = sealed.blank();
        release_if_long(self.py, plaintext.len() + aad.len(), || {
            let text = Text::Apart(plaintext, blank.zeroed());
            seal(self.cipher, &self.nonce, aad, text)
        })
        .map_err(to_exception)?;
        Ok(sealed.finish())
    }

    #[inline]
    fn decrypt(self) -> PyResult<Bound<'py, PyAny>> {
        let (ciphertext, tag) = split_tag(self.data.bytes()).map_err(to_exception)?;
        let aad = bytes_or_empty(self.aad.as_ref());
        check_text_len::<NONCE_LEN>(ciphertext.len())?;
        let mut plaintext = NewBytes::new(self.py, ciphertext.len())?;
        let blank = plaintext.blank();
        release_if_long(self.py, ciphertext.len() + aad.len(), || {
            self.cipher
                .open_into(&self.nonce, aad, ciphertext, blank.zeroed(), tag)
        })
        .map_err(to_exception)?;
        Ok(plaintext.finish())
    }

    fn encrypt_into(mut self, mut buf: Buffer<'py>) -> PyResult<usize> {
        let len = self.data.len() + TAG_LEN;
        require_len(&buf, len)?;
        let (text, aad) = Text::new(&mut self.data, &mut buf, self.aad.as_ref())?;
        release_if_long(self.py, len + aad.len(), || {
            seal(self.cipher, &self.nonce, aad, text)
        })
        .map_err(to_exception)?;
        Ok(len)
    }

    fn decrypt_into(mut self, mut buf: Buffer<'py>) -> PyResult<usize> {
        let (ciphertext, &tag) = split_tag(self.data.bytes()).map_err(to_exception)?;
        let len = ciphertext.len();
        require_len(&buf, len)?;
        let (text, aad) = Text::new(&mut self.data, &mut buf, self.aad.as_ref())?;
        let (cipher, nonce) = (self.cipher, &self.nonce);
        release_if_long(self.py, len + aad.len(), || match text {
            Text::InPlace(buffer) => cipher.open_in_place(nonce, aad, buffer, &tag),
            Text::Apart(input, output) => cipher.open_into(nonce, aad, &input[..len], output, &tag),
        })
        .map_err(to_exception)?;
        Ok(len)
    }
}

fn require_len(buf: &Buffer<'_>, len: usize) -> PyResult<()> {
    if buf.len() != len {
        let message = format!("buffer must be {len} bytes, not {}", buf.len());
        return Err(PyValueError::new_err(message));
    }
    Ok(())
}

// A Python class can't be generic.
macro_rules! aead_class {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[pyclass(frozen, module = "chasse")]
        pub(crate) struct $name(chasse::$name);

        #[pymethods]
        impl $name {
            #[new]
            fn new(key: Buffer<'_>) -> PyResult<Self> {
                let key = key.array(concat!(stringify!($name), " key"))?;
                Ok(Self(Aead::new(key)))
            }

            /// Return a new 32-byte key from the operating system's generator.
            #[staticmethod]
            fn generate_key(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
                py.import("os")?.call_method1("urandom", (KEY_LEN,))
            }

            /// Return the ciphertext of data, followed by a 16-byte tag.
            ///
            /// The tag also covers associated_data, which is not encrypted.
            /// A nonce must never be used twice with one key.
            #[pyo3(signature = (nonce, data, associated_data = None))]
            fn encrypt<'py>(
                &self,
                py: Python<'py>,
                nonce: Buffer<'py>,
                data: Buffer<'py>,
                associated_data: Option<Buffer<'py>>,
            ) -> PyResult<Bound<'py, PyAny>> {
                Call::new(py, &self.0, nonce, data, associated_data)?.encrypt()
            }

            /// Return the plaintext of what encrypt returned, or raise InvalidTag.
            #[pyo3(signature = (nonce, data, associated_data = None))]
            fn decrypt<'py>(
                &self,
                py: Python<'py>,
                nonce: Buffer<'py>,
                data: Buffer<'py>,
                associated_data: Option<Buffer<'py>>,
            ) -> PyResult<Bound<'py, PyAny>> {
                Call::new(py, &self.0, nonce, data, associated_data)?.decrypt()
            }

            /// Encrypt into buf, which is 16 bytes longer than data; return its length.
            ///
            /// buf may start where data starts. Any other overlap is a ValueError.
            fn encrypt_into<'py>(
                &self,
                py: Python<'py>,
                nonce: Buffer<'py>,
                data: Buffer<'py>,
                associated_data: Option<Buffer<'py>>,
                buf: Buffer<'py>,
            ) -> PyResult<usize> {
                buf.require_writable()?;
                Call::new(py, &self.0, nonce, data, associated_data)?.encrypt_into(buf)
            }

            /// Decrypt into buf, which is 16 bytes shorter than data; return its length.
            ///
            /// buf may start where data starts. Any other overlap is a ValueError.
            /// After InvalidTag, data is as it was and a separate buf holds zeros.
            fn decrypt_into<'py>(
                &self,
                py: Python<'py>,
                nonce: Buffer<'py>,
                data: Buffer<'py>,
                associated_data: Option<Buffer<'py>>,
                buf: Buffer<'py>,
            ) -> PyResult<usize> {
                buf.require_writable()?;
                Call::new(py, &self.0, nonce, data, associated_data)?.decrypt_into(buf)
            }

            /// Encrypt each item of data under its own nonce; return a list.
            ///
            /// associated_data is None, or has one item for each message.
            #[pyo3(signature = (nonces, data, associated_data = None))]
            fn encrypt_many<'py>(
                &self,
                nonces: &Bound<'py, PyAny>,
                data: &Bound<'py, PyAny>,
                associated_data: Option<&Bound<'py, PyAny>>,
            ) -> PyResult<Bound<'py, PyList>> {
                batch::run(Direction::Seal, &self.0, nonces, data, associated_data)
            }

            /// Decrypt each item of data; return a list with None for each forgery.
            ///
            /// associated_data is None, or has one item for each message.
            #[pyo3(signature = (nonces, data, associated_data = None))]
            fn decrypt_many<'py>(
                &self,
                nonces: &Bound<'py, PyAny>,
                data: &Bound<'py, PyAny>,
                associated_data: Option<&Bound<'py, PyAny>>,
            ) -> PyResult<Bound<'py, PyList>> {
                batch::run(Direction::Open, &self.0, nonces, data, associated_data)
            }
        }
    };
}

aead_class! {
    /// The AEAD of RFC 8439, with a 32-byte key and 12-byte nonces.
    ChaCha20Poly1305
}

aead_class! {
    /// The AEAD with a 32-byte key and 24-byte nonces, which can be random.
    XChaCha20Poly1305
}
