//! `encrypt_many` and `decrypt_many`.

use std::mem;

use chasse::batch::{self, Packet};
use chasse::{Aead, Error, TAG_LEN};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyList, PyMemoryView, PyString};

use crate::aead::{check_text_len, seal, split_tag};
use crate::buffer::{Buffer, Text, bytes_or_empty};
use crate::errors::to_exception;
use crate::gil::release_if_long;
use crate::new_bytes::{Blank, NewBytes};

/// Messages are copied and processed this many at a time, to stay in the cache.
const GROUP_LEN: usize = 32;
/// The batch API works in place. Longer input fills the vectors alone, and is spared the copy.
const MAX_BATCHED_LEN: usize = 2048;

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Seal,
    Open,
}

struct Message<'a, const NONCE_LEN: usize> {
    nonce: &'a [u8; NONCE_LEN],
    aad: &'a [u8],
    input: &'a [u8],
}

impl<const NONCE_LEN: usize> Message<'_, NONCE_LEN> {
    fn is_batched(&self) -> bool {
        self.input.len() <= MAX_BATCHED_LEN
    }
}

pub(crate) fn run<'py, const NONCE_LEN: usize>(
    direction: Direction,
    cipher: &Aead<NONCE_LEN>,
    nonces: &Bound<'py, PyAny>,
    data: &Bound<'py, PyAny>,
    associated_data: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyList>> {
    let py = data.py();
    let nonces: Vec<Buffer> = items("nonces", nonces)?;
    let inputs: Vec<Buffer> = items("data", data)?;
    require_count("nonces", nonces.len(), inputs.len())?;
    let mut aads: Vec<Option<Buffer>> = Vec::new();
    if let Some(associated_data) = associated_data {
        aads = items("associated_data", associated_data)?;
        require_count("associated_data", aads.len(), inputs.len())?;
    }

    let mut messages = Vec::with_capacity(inputs.len());
    let mut outputs = Vec::with_capacity(inputs.len());
    let mut total_len = 0_usize;
    for (index, (nonce, input)) in nonces.iter().zip(&inputs).enumerate() {
        let nonce = nonce.array("Nonce");
        let nonce = nonce.map_err(|error| at_item(py, error, "nonces", index))?;
        let aad = bytes_or_empty(aads.get(index).and_then(Option::as_ref));
        let input = input.bytes();
        let output_len = match direction {
            Direction::Seal => input.len() + TAG_LEN,
            Direction::Open => input.len().saturating_sub(TAG_LEN),
        };
        check_text_len::<NONCE_LEN>(input.len().min(output_len))
            .map_err(|error| at_item(py, error, "data", index))?;
        total_len = total_len.saturating_add(input.len() + aad.len());
        messages.push(Message { nonce, aad, input });
        outputs.push(NewBytes::new(py, output_len)?);
    }

    let blanks: Vec<Blank> = outputs.iter_mut().map(NewBytes::blank).collect();
    let succeeded = release_if_long(py, total_len, || match direction {
        Direction::Seal => seal_all(cipher, &messages, blanks).map(|()| vec![true; messages.len()]),
        Direction::Open => Ok(open_all(cipher, &messages, blanks)),
    })
    .map_err(to_exception)?;
    let results = outputs.into_iter().zip(succeeded);
    PyList::new(py, results.map(|(output, ok)| ok.then(|| output.finish())))
}

fn seal_all<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    messages: &[Message<'_, NONCE_LEN>],
    outputs: Vec<Blank<'_>>,
) -> Result<(), Error> {
    let mut outputs = outputs.into_iter().map(Blank::zeroed);
    let mut packets = Vec::with_capacity(GROUP_LEN);
    for group in messages.chunks(GROUP_LEN) {
        for (message, output) in group.iter().zip(&mut outputs) {
            let &Message { nonce, aad, input } = message;
            if message.is_batched() {
                output[..input.len()].copy_from_slice(input);
                packets.push(Packet::new(cipher, nonce, aad, output));
            } else {
                seal(cipher, nonce, aad, Text::Apart(input, output))?;
            }
        }
        batch::seal(&mut packets)?;
        packets.clear();
    }
    Ok(())
}

/// Returns which messages are authentic.
fn open_all<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    messages: &[Message<'_, NONCE_LEN>],
    outputs: Vec<Blank<'_>>,
) -> Vec<bool> {
    let mut outputs = outputs.into_iter().map(Blank::zeroed);
    let mut authentic = Vec::with_capacity(messages.len());
    // A packet ends in its tag, for which a result has no room.
    let mut scratch = Vec::new();
    for group in messages.chunks(GROUP_LEN) {
        let batched = || group.iter().filter(|message| message.is_batched());
        scratch.clear();
        batched().for_each(|message| scratch.extend_from_slice(message.input));
        let mut unclaimed = scratch.as_mut_slice();
        let mut packets = Vec::with_capacity(GROUP_LEN);
        for message in batched() {
            let buffer;
            (buffer, unclaimed) = mem::take(&mut unclaimed).split_at_mut(message.input.len());
            packets.push(Packet::new(cipher, message.nonce, message.aad, buffer));
        }
        // Each packet's own verdict is read below.
        let _ = batch::open(&mut packets);

        let mut packets = packets.iter();
        for (message, output) in group.iter().zip(&mut outputs) {
            let verdict = match message.is_batched().then(|| packets.next()).flatten() {
                Some(packet) => packet.plaintext().map(|text| output.copy_from_slice(text)),
                None => split_tag(message.input).and_then(|(ciphertext, tag)| {
                    cipher.open_into(message.nonce, message.aad, ciphertext, output, tag)
                }),
            };
            authentic.push(verdict.is_ok());
        }
    }
    authentic
}

fn items<'py, T>(name: &str, iterable: &Bound<'py, PyAny>) -> PyResult<Vec<T>>
where
    T: for<'a> FromPyObject<'a, 'py, Error = PyErr>,
{
    // These can be iterated over too, but are one message given by mistake.
    if iterable.is_instance_of::<PyBytes>()
        || iterable.is_instance_of::<PyByteArray>()
        || iterable.is_instance_of::<PyMemoryView>()
        || iterable.is_instance_of::<PyString>()
    {
        let message = format!("{name} must be a list with one item for each message");
        return Err(PyTypeError::new_err(message));
    }
    let mut items = Vec::with_capacity(iterable.cast::<PyList>().map_or(0, |list| list.len()));
    for (index, item) in iterable.try_iter()?.enumerate() {
        let item = item?.extract();
        items.push(item.map_err(|error| at_item(iterable.py(), error, name, index))?);
    }
    Ok(items)
}

#[cold]
fn at_item(py: Python<'_>, error: PyErr, name: &str, index: usize) -> PyErr {
    let noted = error.add_note(py, format!("while processing {name}[{index}]"));
    noted.err().unwrap_or(error)
}

fn require_count(name: &str, count: usize, message_count: usize) -> PyResult<()> {
    if count != message_count {
        let message = format!("{name} has {count} items, but data has {message_count}");
        return Err(PyValueError::new_err(message));
    }
    Ok(())
}
