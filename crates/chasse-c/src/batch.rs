//! The AEADs, many packets at a time.

use std::slice;

use arrayvec::ArrayVec;
use chasse::{Aead, batch};

use crate::algorithm::{Algorithm, CHASSE_KEY_LEN, CHASSE_TAG_LEN, with_nonce_len};
use crate::memory::{Region, array};
use crate::status::{
    CHASSE_ERROR_AUTHENTICATION, CHASSE_ERROR_NONCE_LEN, CHASSE_ERROR_OUTPUT_TOO_SMALL,
    CHASSE_ERROR_TOO_LONG, Status, from_error, run,
};

/// The most packets that one batch may have.
pub const CHASSE_MAX_BATCH_LEN: usize = 1024;

/// How many keys are copied to the stack at a time.
const GROUP_LEN: usize = 32;

/// One message of a batch, sealed or opened in place.
///
/// A buffer must not overlap anything else that the batch refers to. Packets
/// may share keys and associated data.
#[repr(C)]
pub struct Packet {
    /// The text, followed by CHASSE_TAG_LEN bytes for the tag.
    pub buffer: *mut u8,
    /// The length of `buffer`, the tag included.
    pub buffer_len: usize,
    /// The associated data.
    pub aad: *const u8,
    /// The length of `aad`.
    pub aad_len: usize,
    /// The nonce.
    pub nonce: *const u8,
    /// The length of `nonce`, which must be the algorithm's.
    pub nonce_len: usize,
    /// CHASSE_KEY_LEN bytes.
    pub key: *const u8,
}

/// Encrypts the text of each of `count` packets, and writes its tag behind it.
///
/// Every packet is checked before any is written.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_seal_batch(
    algorithm: Algorithm,
    packets: *const Packet,
    count: usize,
) -> Status {
    // SAFETY: the pointer contract.
    run(|| unsafe { with_nonce_len!(algorithm, |LEN| seal::<LEN>(packets, count)) })
}

/// Checks and decrypts each of `count` packets, and sets `authentic[i]` to
/// whether packet `i` now begins with its plaintext. A forged packet, or one
/// shorter than a tag, stays as it was and does not affect the others.
///
/// Returns CHASSE_OK if all are authentic, and CHASSE_ERROR_AUTHENTICATION if
/// some are not. After any other status nothing was written, not even `authentic`.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_open_batch(
    algorithm: Algorithm,
    packets: *const Packet,
    count: usize,
    authentic: *mut bool,
) -> Status {
    // SAFETY: the pointer contract.
    run(|| unsafe { with_nonce_len!(algorithm, |LEN| open::<LEN>(packets, count, authentic)) })
}

/// # Safety
/// The pointer contract.
unsafe fn seal<const LEN: usize>(packets: *const Packet, count: usize) -> Result<(), Status> {
    // SAFETY: our caller's promise.
    let batch = unsafe { Batch::<LEN>::check(packets, count, None) }?;
    for packet in batch.0 {
        let text_len = packet.buffer_len.checked_sub(CHASSE_TAG_LEN);
        if text_len.ok_or(CHASSE_ERROR_OUTPUT_TOO_SMALL)? as u64 > Aead::<LEN>::MAX_TEXT_LEN {
            return Err(CHASSE_ERROR_TOO_LONG);
        }
    }
    batch.for_each_group(|group| batch::seal(group).map_err(from_error))
}

/// # Safety
/// The pointer contract.
unsafe fn open<const LEN: usize>(
    packets: *const Packet,
    count: usize,
    authentic: *mut bool,
) -> Result<(), Status> {
    // SAFETY: our caller's promise. `check` finds the verdicts, which are a byte
    // each, apart from all the other memory.
    let (batch, mut verdicts) = unsafe {
        let verdicts = Region::new(authentic.cast(), count)?;
        let batch = Batch::<LEN>::check(packets, count, Some(verdicts))?;
        (batch, verdicts.bytes_mut().iter_mut())
    };
    let mut rejected = 0;
    batch.for_each_group(|group| {
        rejected += batch::open(group).rejected;
        for (packet, verdict) in group.iter().zip(&mut verdicts) {
            *verdict = packet.verdict().is_ok().into();
        }
        Ok(())
    })?;
    match rejected {
        0 => Ok(()),
        _ => Err(CHASSE_ERROR_AUTHENTICATION),
    }
}

/// Packets with nonces of `LEN` bytes, each of whose buffers is apart from all else.
struct Batch<'a, const LEN: usize>(&'a [Packet]);

impl<const LEN: usize> Batch<'_, LEN> {
    /// # Safety
    /// The pointer contract, for the array and for every packet in it.
    unsafe fn check(
        packets: *const Packet,
        count: usize,
        verdicts: Option<Region>,
    ) -> Result<Self, Status> {
        if count > CHASSE_MAX_BATCH_LEN {
            return Err(CHASSE_ERROR_TOO_LONG);
        }
        if count == 0 {
            return Ok(Self(&[]));
        }
        // SAFETY: our caller's promise, and `Region::new` refuses null.
        let (table, packets) = unsafe {
            let table = Region::new(packets.cast(), count * size_of::<Packet>())?;
            (table, slice::from_raw_parts(packets, count))
        };

        let mut outputs = Outputs::default();
        for packet in packets {
            if packet.nonce_len != LEN {
                return Err(CHASSE_ERROR_NONCE_LEN);
            }
            // SAFETY: our caller's promise.
            outputs.insert(unsafe { Region::new(packet.buffer, packet.buffer_len) }?);
        }
        verdicts
            .into_iter()
            .for_each(|verdicts| outputs.insert(verdicts));
        outputs.sort_and_require_disjoint()?;

        outputs.require_apart(table)?;
        for packet in packets {
            for (start, len) in [
                (packet.aad, packet.aad_len),
                (packet.nonce, LEN),
                (packet.key, CHASSE_KEY_LEN),
            ] {
                // SAFETY: our caller's promise.
                outputs.require_apart(unsafe { Region::new(start, len) }?)?;
            }
        }
        Ok(Self(packets))
    }

    fn for_each_group(
        self,
        mut process: impl FnMut(&mut [batch::Packet<'_, '_, Aead<LEN>>]) -> Result<(), Status>,
    ) -> Result<(), Status> {
        for group in self.0.chunks(GROUP_LEN) {
            let mut ciphers = ArrayVec::<_, GROUP_LEN>::new();
            for packet in group {
                // SAFETY: `check` found the key apart from every output.
                ciphers.push(Aead::new(unsafe { array(packet.key) }?));
            }
            let mut packets = ArrayVec::<_, GROUP_LEN>::new();
            for (packet, cipher) in group.iter().zip(&ciphers) {
                // SAFETY: `check` found the buffer apart from all else and the
                // inputs apart from every output; each packet is visited once.
                packets.push(unsafe {
                    let aad = Region::new(packet.aad, packet.aad_len)?.bytes();
                    let buffer = Region::new(packet.buffer, packet.buffer_len)?.bytes_mut();
                    batch::Packet::new(cipher, array(packet.nonce)?, aad, buffer)
                });
            }
            process(&mut packets)?;
        }
        Ok(())
    }
}

/// What a batch writes to: its buffers and its verdicts.
#[derive(Default)]
struct Outputs(ArrayVec<Region, { CHASSE_MAX_BATCH_LEN + 1 }>);

impl Outputs {
    fn insert(&mut self, output: Region) {
        // An empty region overlaps nothing, but would hide its neighbours.
        if output.len() != 0 {
            self.0.push(output);
        }
    }

    fn sort_and_require_disjoint(&mut self) -> Result<(), Status> {
        self.0.sort_unstable_by_key(|output| output.start());
        self.0
            .windows(2)
            .try_for_each(|pair| pair[0].require_apart(pair[1]))
    }

    fn require_apart(&self, input: Region) -> Result<(), Status> {
        let next = self
            .0
            .partition_point(|output| output.end() <= input.start());
        self.0
            .get(next)
            .map_or(Ok(()), |output| output.require_apart(input))
    }
}
