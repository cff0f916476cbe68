//! Many messages through the core's batch API, with no need of the GIL and no allocation.

use std::{array, mem};

use chasse::batch::{self, Packet};
use chasse::{Aead, Error};

use crate::message::{open, seal};
use crate::new_bytes::Blank;

/// Messages are copied and processed this many at a time, to stay in the cache.
const GROUP_LEN: usize = 32;
/// Longer input fills the vectors alone, and gains nothing from the batch API.
const MAX_BATCHED_LEN: usize = 2048;
/// The most that [`open_all`] puts in its scratch vector.
pub(crate) const MAX_SCRATCH_LEN: usize = GROUP_LEN * MAX_BATCHED_LEN;

pub(crate) struct Job<'a, const NONCE_LEN: usize> {
    nonce: &'a [u8; NONCE_LEN],
    aad: &'a [u8],
    input: &'a [u8],
    /// `None` once it has been taken to be written.
    result: Option<Blank<'a>>,
    succeeded: bool,
}

impl<'a, const NONCE_LEN: usize> Job<'a, NONCE_LEN> {
    pub(crate) fn new(
        nonce: &'a [u8; NONCE_LEN],
        aad: &'a [u8],
        input: &'a [u8],
        result: Blank<'a>,
    ) -> Self {
        Self {
            nonce,
            aad,
            input,
            result: Some(result),
            succeeded: false,
        }
    }

    pub(crate) fn succeeded(&self) -> bool {
        self.succeeded
    }

    fn is_batched(&self) -> bool {
        self.input.len() <= MAX_BATCHED_LEN
    }

    fn take_result(&mut self) -> Blank<'a> {
        self.result.take().expect("a job runs once")
    }
}

pub(crate) fn seal_all<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    jobs: &mut [Job<'_, NONCE_LEN>],
) -> Result<(), Error> {
    for group in jobs.chunks_mut(GROUP_LEN) {
        // The batch skips the slots that stay empty.
        let mut packets: [_; GROUP_LEN] = array::from_fn(|_| Packet::default());
        for (job, packet) in group.iter_mut().zip(&mut packets) {
            let result = job.take_result();
            if job.is_batched() {
                *packet = Packet::new(cipher, job.nonce, job.aad, result.starting_with(job.input));
            } else {
                seal(cipher, job.nonce, job.aad, job.input, result)?;
            }
            job.succeeded = true;
        }
        batch::seal(&mut packets[..group.len()])?;
    }
    Ok(())
}

/// A packet ends in its tag, for which a result has no room, so packets are opened in `scratch`.
pub(crate) fn open_all<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    jobs: &mut [Job<'_, NONCE_LEN>],
    scratch: &mut Vec<u8>,
) {
    for group in jobs.chunks_mut(GROUP_LEN) {
        scratch.clear();
        for job in group.iter().filter(|job| job.is_batched()) {
            scratch.extend_from_slice(job.input);
        }
        let mut unclaimed = scratch.as_mut_slice();
        let mut packets: [_; GROUP_LEN] = array::from_fn(|_| Packet::default());
        for (job, packet) in group.iter().zip(&mut packets) {
            if job.is_batched() {
                let buffer;
                (buffer, unclaimed) = mem::take(&mut unclaimed).split_at_mut(job.input.len());
                *packet = Packet::new(cipher, job.nonce, job.aad, buffer);
            }
        }
        // Each packet's own verdict is read below.
        let _ = batch::open(&mut packets[..group.len()]);

        for (job, packet) in group.iter_mut().zip(&packets) {
            let result = job.take_result();
            job.succeeded = if job.is_batched() {
                let plaintext = packet.plaintext();
                plaintext.map(|text| result.starting_with(text)).is_ok()
            } else {
                open(cipher, job.nonce, job.aad, job.input, result).is_ok()
            };
        }
    }
}
