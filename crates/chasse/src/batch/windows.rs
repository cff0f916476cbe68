//! Takes a batch a window at a time, and sends each packet the fastest way: abreast of other small
//! ones, in shared lanes, or alone.

use super::{Packet, State, Tally};
use crate::backend::Text;
use crate::kernel::Input;
use crate::kernel::job::{Job, Rejected, SmallJob, WINDOW};
use crate::{Aead, Backend, TAG_LEN};

/// A batch this small doesn't pay for setting up a whole window.
const SMALL_WINDOW: usize = 8;

/// The tally means something only when opening.
#[inline]
pub(super) fn process<const NONCE_LEN: usize, const OPEN: bool>(
    packets: &mut [Packet<'_, '_, Aead<NONCE_LEN>>],
) -> Tally {
    let mut tally = Tally::default();
    let Some(first) = packets.iter().find_map(|packet| packet.cipher) else {
        return tally;
    };
    let backend = first.backend();
    for window in packets.chunks_mut(WINDOW) {
        let mut left = window.len();
        if !Aead::<NONCE_LEN>::IS_LEGACY && window.len() > 2 {
            left -= if window.len() <= SMALL_WINDOW {
                process_in_lanes::<NONCE_LEN, OPEN, SMALL_WINDOW>(backend, window)
            } else {
                process_in_lanes::<NONCE_LEN, OPEN, WINDOW>(backend, window)
            };
        }
        if left > 0 || OPEN {
            for packet in window {
                if packet.is_waiting::<OPEN>() {
                    let succeeded = process_alone::<NONCE_LEN, OPEN>(backend, packet).is_some();
                    packet.settle::<OPEN>(succeeded);
                }
                tally.accepted += usize::from(packet.state == State::Accepted);
                tally.rejected += usize::from(packet.state == State::Rejected);
            }
        }
    }
    tally
}

/// `None` if the packet is forged, too short or too long. `seal` has ruled out all three.
#[inline]
fn process_alone<const NONCE_LEN: usize, const OPEN: bool>(
    backend: Backend,
    packet: &mut Packet<'_, '_, Aead<NONCE_LEN>>,
) -> Option<()> {
    let (cipher, nonce) = (packet.cipher?, packet.nonce.first_chunk()?);
    let (text, tag) = packet.buffer.split_last_chunk_mut()?;
    if OPEN {
        cipher
            .open_on(backend, nonce, packet.aad, Text::in_place(text), tag)
            .ok()
    } else {
        *tag = cipher
            .seal_on(backend, nonce, packet.aad, Text::in_place(text))
            .ok()?;
        Some(())
    }
}

/// Processes those of a window's packets, at most `SLOTS`, that gain from sharing lanes, and
/// returns how many.
#[inline(never)] // so that only the callers that need it pay for the stack
fn process_in_lanes<const NONCE_LEN: usize, const OPEN: bool, const SLOTS: usize>(
    backend: Backend,
    window: &mut [Packet<'_, '_, Aead<NONCE_LEN>>],
) -> usize {
    let is_small = |len| len <= SmallJob::MAX_LEN;
    // A quick count, which may include packets that aren't waiting.
    let lens = window
        .iter()
        .map(|packet| packet.buffer.len().wrapping_sub(TAG_LEN));
    let share = backend.small_share(lens.filter(|&len| is_small(len)).count(), window.len());
    let mut done = 0;
    if share > 0 {
        let mut jobs = core::array::from_fn::<_, SLOTS, _>(|_| SmallJob::default());
        let verdicts =
            run::<NONCE_LEN, OPEN, SLOTS, _>(backend, window, &mut jobs[..share], is_small);
        done += settle::<_, OPEN>(window, verdicts);
    }
    let lens = window.iter().filter_map(Packet::waiting_len::<OPEN>);
    if done < window.len() && backend.lanes_pay::<OPEN>(lens) {
        let mut jobs = core::array::from_fn::<_, SLOTS, _>(|_| Job::new(&[], &mut []));
        let verdicts = run::<NONCE_LEN, OPEN, SLOTS, _>(backend, window, &mut jobs, |len| {
            backend.shares_lanes(len)
        });
        done += settle::<_, OPEN>(window, verdicts);
    }
    done
}

/// What differs between the two kinds of job.
trait Slot<'a>: Sized {
    fn fill(&mut self, aad: &'a [u8], buffer: &'a mut [u8]);
    fn run<const OPEN: bool>(backend: Backend, inputs: &[Input<'_>], jobs: &mut [Self])
    -> Rejected;
}

impl<'a> Slot<'a> for Job<'a> {
    #[inline]
    fn fill(&mut self, aad: &'a [u8], buffer: &'a mut [u8]) {
        (self.aad, self.buffer) = (aad, buffer);
    }

    #[inline]
    fn run<const OPEN: bool>(
        backend: Backend,
        inputs: &[Input<'_>],
        jobs: &mut [Self],
    ) -> Rejected {
        backend.run_jobs::<OPEN>(inputs, jobs)
    }
}

impl<'a> Slot<'a> for SmallJob<'a> {
    #[inline]
    fn fill(&mut self, aad: &'a [u8], buffer: &'a mut [u8]) {
        *self = Self { aad, buffer };
    }

    #[inline]
    fn run<const OPEN: bool>(
        backend: Backend,
        inputs: &[Input<'_>],
        jobs: &mut [Self],
    ) -> Rejected {
        backend.run_small_jobs::<OPEN>(inputs, jobs)
    }
}

/// Fills `jobs` with waiting packets whose length `suits`, and runs them. Returns a bit for each
/// packet that ran, and the verdicts on those.
#[inline]
fn run<'a, const NONCE_LEN: usize, const OPEN: bool, const SLOTS: usize, J: Slot<'a>>(
    backend: Backend,
    window: &'a mut [Packet<'_, '_, Aead<NONCE_LEN>>],
    jobs: &mut [J],
    suits: impl Fn(usize) -> bool,
) -> (u32, Rejected) {
    let mut subkeys = [const { None }; SLOTS];
    let mut inputs = [Input::BLANK; SLOTS];
    let (mut ran, mut count) = (0, 0);
    for (index, (packet, subkey)) in window.iter_mut().zip(&mut subkeys).enumerate() {
        if packet.waiting_len::<OPEN>().is_some_and(&suits)
            && let (Some(cipher), Some(nonce)) = (packet.cipher, packet.nonce.first_chunk())
            && let Some(job) = jobs.get_mut(count)
        {
            inputs[count] = cipher.input(backend, nonce, subkey);
            job.fill(packet.aad, &mut *packet.buffer);
            (ran, count) = (ran | 1 << index, count + 1);
        }
    }
    (
        ran,
        J::run::<OPEN>(backend, &inputs[..count], &mut jobs[..count]),
    )
}

/// Records what `run` returned, and returns how many packets ran.
#[inline]
fn settle<C, const OPEN: bool>(
    window: &mut [Packet<'_, '_, C>],
    (mut ran, rejected): (u32, Rejected),
) -> usize {
    let mut count = 0;
    while let Some(packet) = window.get_mut(ran.trailing_zeros() as usize) {
        packet.settle::<OPEN>(!OPEN || rejected >> count & 1 == 0);
        (ran, count) = (ran & (ran - 1), count + 1);
    }
    count
}
