//! What SSH and QUIC need beyond the AEAD.

use chasse::{Error, TAG_LEN, quic};
use chasse_packet::ssh::{self, LENGTH_LEN};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::buffer::Buffer;
use crate::errors::to_exception;
use crate::gil::release_if_long;
use crate::message::split_tag;
use crate::new_bytes::NewBytes;

/// The cipher chacha20-poly1305@openssh.com, with the 64-byte key of one direction.
///
/// The caller pads and numbers the packets. A sequence number must never be
/// used twice with one key.
#[pyclass(frozen, module = "chasse")]
pub(crate) struct OpenSSHCipher(ssh::Cipher);

#[pymethods]
impl OpenSSHCipher {
    #[new]
    fn new(key: Buffer<'_, '_>) -> PyResult<Self> {
        Ok(Self(ssh::Cipher::new(key.array("OpenSSHCipher key")?)))
    }

    /// Return the ciphertext of a packet that starts with its length, followed by a 16-byte tag.
    fn encrypt<'py>(
        &self,
        sequence_number: u32,
        packet: Buffer<'_, 'py>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let (py, packet) = (packet.py(), packet.bytes());
        if packet.len() < LENGTH_LEN {
            return Err(PyValueError::new_err(
                "a packet starts with its 4-byte length",
            ));
        }
        let mut result = NewBytes::new(py, packet.len() + TAG_LEN)?;
        let blank = result.blank();
        release_if_long(py, packet.len(), || {
            let (text, tag) = blank.starting_with(packet).split_at_mut(packet.len());
            let computed = self.0.seal(sequence_number, text);
            tag.copy_from_slice(&computed.map_err(|_| Error::TooLong)?);
            Ok(())
        })?;
        Ok(result.finish())
    }

    /// Return the first 4 bytes of a packet, decrypted but not yet authenticated.
    fn decrypt_length<'py>(
        &self,
        sequence_number: u32,
        length: Buffer<'_, 'py>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let mut field = *length.array("The length")?;
        self.0.crypt_length(sequence_number, &mut field);
        NewBytes::copy_of(length.py(), &field)
    }

    /// Return what follows the length in the packet that encrypt sealed, or raise InvalidTag.
    fn decrypt<'py>(
        &self,
        sequence_number: u32,
        packet: Buffer<'_, 'py>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let py = packet.py();
        let (ciphertext, tag) =
            split_tag(packet.bytes()).map_err(|error| to_exception(py, error))?;
        let mut copy = NewBytes::new(py, ciphertext.len())?;
        let blank = copy.blank();
        let opened = release_if_long(py, ciphertext.len(), || {
            let text = blank.starting_with(ciphertext);
            let verdict = self.0.open(sequence_number, text, &tag);
            verdict.map(|()| text).map_err(|_| Error::Authentication)
        })?;
        NewBytes::copy_of(py, &opened[LENGTH_LEN..])
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }
}

/// QUIC's ChaCha20 header protection (RFC 9001), with the 32-byte "quic hp" key.
#[pyclass(frozen, module = "chasse")]
pub(crate) struct QuicHeaderKey(quic::HeaderKey);

#[pymethods]
impl QuicHeaderKey {
    #[new]
    fn new(key: Buffer<'_, '_>) -> PyResult<Self> {
        Ok(Self(quic::HeaderKey::new(key.array("QuicHeaderKey key")?)))
    }

    /// Return the 5-byte mask for a 16-byte sample of a packet's ciphertext.
    fn mask<'py>(&self, sample: Buffer<'_, 'py>) -> PyResult<Bound<'py, PyBytes>> {
        NewBytes::copy_of(sample.py(), &self.0.mask(sample.array("The sample")?))
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }
}
