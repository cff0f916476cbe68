//! `encrypt_many` and `decrypt_many`.
//!
//! The three iterators advance in step, and each message is captured before they move on, since a
//! generator may yield one buffer again and again. Captured messages wait in a queue of bounded
//! size, which is processed without the GIL. Every allocation may fail, with `MemoryError`.

use std::collections::TryReserveError;

use chasse::Aead;
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyIterator, PyList, PyMemoryView, PyString};

use crate::buffer::{Buffer, bytes_or_empty};
use crate::gil::release_if_long;
use crate::jobs::{self, Job};
use crate::message::Direction;
use crate::new_bytes::{NewBytes, capture};

/// The queue is processed once it holds this many messages, or this many bytes.
const QUEUE_MESSAGES: usize = 4096;
const QUEUE_BYTES: usize = 4 << 20;

/// A message that nothing can change any more, and the memory for its result.
struct Captured<'py, const NONCE_LEN: usize> {
    nonce: [u8; NONCE_LEN],
    aad: Option<Bound<'py, PyBytes>>,
    input: Bound<'py, PyBytes>,
    result: NewBytes<'py>,
}

struct Queue<'a, 'py, const NONCE_LEN: usize> {
    direction: Direction,
    cipher: &'a Aead<NONCE_LEN>,
    waiting: Vec<Captured<'py, NONCE_LEN>>,
    waiting_bytes: usize,
    results: Bound<'py, PyList>,
}

pub(crate) fn run<'py, const NONCE_LEN: usize>(
    direction: Direction,
    cipher: &Aead<NONCE_LEN>,
    nonces: &Bound<'py, PyAny>,
    data: &Bound<'py, PyAny>,
    associated_data: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyList>> {
    let py = data.py();
    let (mut nonces, mut inputs) = (iterate("nonces", nonces)?, iterate("data", data)?);
    let aads = associated_data.map(|aads| iterate("associated_data", aads));
    let mut aads = aads.transpose()?;
    let mut queue = Queue {
        direction,
        cipher,
        waiting: Vec::new(),
        waiting_bytes: 0,
        results: PyList::empty(py),
    };
    for index in 0.. {
        let (nonce, input) = (nonces.next().transpose()?, inputs.next().transpose()?);
        require_in_step("nonces", nonce.is_some(), input.is_some(), index)?;
        let mut aad = None;
        if let Some(aads) = &mut aads {
            aad = aads.next().transpose()?;
            require_in_step("associated_data", aad.is_some(), input.is_some(), index)?;
        }
        let (Some(nonce), Some(input)) = (nonce, input) else {
            break;
        };

        let at = |name| move |error| at_item(py, error, name, index);
        let nonce: Buffer = nonce.extract().map_err(at("nonces"))?;
        let nonce = *nonce.array("Nonce").map_err(at("nonces"))?;
        let input: Buffer = input.extract().map_err(at("data"))?;
        let aad = aad.as_ref().map_or(Ok(None), |aad| aad.extract());
        let aad: Option<Buffer> = aad.map_err(at("associated_data"))?;
        let result = direction.new_result::<NONCE_LEN>(py, input.len());
        queue.push(nonce, aad.as_ref(), &input, result.map_err(at("data"))?)?;
    }
    queue.flush()?;
    Ok(queue.results)
}

impl<'py, const NONCE_LEN: usize> Queue<'_, 'py, NONCE_LEN> {
    fn push(
        &mut self,
        nonce: [u8; NONCE_LEN],
        aad: Option<&Buffer<'_, 'py>>,
        input: &Buffer<'_, 'py>,
        mut result: NewBytes<'py>,
    ) -> PyResult<()> {
        let len = input.len() + bytes_or_empty(aad).len();
        if len >= QUEUE_BYTES {
            // Too long to be worth capturing: it is processed before the iterators move on.
            self.flush()?;
            let job = Job::new(&nonce, bytes_or_empty(aad), input.bytes(), result.blank());
            let mut jobs = [job];
            self.process(&mut jobs, len)?;
            let succeeded = jobs[0].succeeded();
            return self.results.append(succeeded.then(|| result.finish()));
        }
        self.waiting.try_reserve(1).map_err(no_memory)?;
        self.waiting.push(Captured {
            nonce,
            aad: aad.map(capture).transpose()?,
            input: capture(input)?,
            result,
        });
        self.waiting_bytes += len;
        if self.waiting.len() == QUEUE_MESSAGES || self.waiting_bytes >= QUEUE_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> PyResult<()> {
        let mut waiting = std::mem::take(&mut self.waiting);
        let (mut jobs, mut verdicts) = (reserved(waiting.len())?, reserved(waiting.len())?);
        jobs.extend(waiting.iter_mut().map(|message| {
            let aad = message.aad.as_ref().map_or(&[][..], |aad| aad.as_bytes());
            let input = message.input.as_bytes();
            Job::new(&message.nonce, aad, input, message.result.blank())
        }));
        self.process(&mut jobs, self.waiting_bytes)?;
        verdicts.extend(jobs.iter().map(Job::succeeded));
        for (message, succeeded) in waiting.drain(..).zip(verdicts) {
            let result = succeeded.then(|| message.result.finish());
            self.results.append(result)?;
        }
        (self.waiting, self.waiting_bytes) = (waiting, 0);
        // Iterators that are written in C never look for Ctrl-C themselves.
        self.results.py().check_signals()
    }

    fn process(&self, jobs: &mut [Job<'_, NONCE_LEN>], len: usize) -> PyResult<()> {
        let (py, cipher) = (self.results.py(), self.cipher);
        match self.direction {
            Direction::Seal => release_if_long(py, len, || jobs::seal_all(cipher, jobs)),
            Direction::Open => {
                let mut scratch = reserved(len.min(jobs::MAX_SCRATCH_LEN))?;
                release_if_long(py, len, || {
                    jobs::open_all(cipher, jobs, &mut scratch);
                    Ok(())
                })
            }
        }
    }
}

fn reserved<T>(capacity: usize) -> PyResult<Vec<T>> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(capacity).map_err(no_memory)?;
    Ok(vector)
}

fn no_memory(_: TryReserveError) -> PyErr {
    PyMemoryError::new_err(())
}

fn iterate<'py>(name: &str, iterable: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyIterator>> {
    // These can be iterated over too, but are one message given by mistake.
    if iterable.is_instance_of::<PyBytes>()
        || iterable.is_instance_of::<PyByteArray>()
        || iterable.is_instance_of::<PyMemoryView>()
        || iterable.is_instance_of::<PyString>()
    {
        let message = format!("{name} must be a list with one item for each message");
        return Err(PyTypeError::new_err(message));
    }
    iterable.try_iter()
}

#[cold]
fn at_item(py: Python<'_>, error: PyErr, name: &str, index: usize) -> PyErr {
    // There may be no memory for a note.
    if error.is_instance_of::<PyMemoryError>(py) {
        return error;
    }
    let noted = error.add_note(py, format!("while processing {name}[{index}]"));
    noted.err().unwrap_or(error)
}

/// Refuses an argument that ends before or after `data` does, having given `count` items.
fn require_in_step(name: &str, has_more: bool, data_has_more: bool, count: usize) -> PyResult<()> {
    let (shorter, longer) = match (has_more, data_has_more) {
        (false, true) => (name, "data"),
        (true, false) => ("data", name),
        _ => return Ok(()),
    };
    let message = format!("{shorter} has {count} items, but {longer} has more");
    Err(PyValueError::new_err(message))
}
