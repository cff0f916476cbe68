//! The keys of TLS records. While one is busy, it computes the next records' keystream ahead of time.
//!
//! That is safe because a record's number is its place in the stream, which anyone can count.

use chasse::hazmat::SequenceKey;
use chasse::sequence::{Nonces, Receiver, Sender};
use chasse::{KEY_LEN, TAG_LEN};
use rustls::Error;
use rustls::crypto::cipher::{AeadKey, OutboundChunks, PrefixedPayload};

use crate::activity::Activity;
use crate::traffic_key::TrafficKey;

/// The most plaintext that one TLS record may carry.
pub(crate) const MAX_FRAGMENT_LEN: usize = 1 << 14;

pub(crate) type SealingKey<const NONCE_LEN: usize> = RecordKey<Sender, NONCE_LEN>;
pub(crate) type OpeningKey<const NONCE_LEN: usize> = RecordKey<Receiver, NONCE_LEN>;

pub(crate) struct RecordKey<End, const NONCE_LEN: usize> {
    plain: TrafficKey<NONCE_LEN>,
    activity: Activity,
    /// Boxed, so that the keys of quiet connections are small and lie close together.
    ahead: Option<Box<End>>,
}

impl<End: SequenceKey, const NONCE_LEN: usize> RecordKey<End, NONCE_LEN> {
    pub(crate) fn new(key: &AeadKey, iv: &[u8]) -> Self {
        Self {
            plain: TrafficKey::new(key, iv),
            activity: Activity::new(),
            ahead: None,
        }
    }

    /// Counts a record, and starts or stops looking ahead.
    #[inline]
    fn count(&mut self, new_end: fn(&[u8; KEY_LEN], Nonces) -> End) {
        match self.activity.count() {
            Some(false) => self.ahead = None,
            Some(true) if self.ahead.is_none() => self.start_looking_ahead(new_end),
            Some(true) | None => {}
        }
    }

    #[cold]
    fn start_looking_ahead(&mut self, new_end: fn(&[u8; KEY_LEN], Nonces) -> End) {
        if let Some((key, iv)) = self.plain.key_and_iv() {
            // Moving it into the box would leave a copy of the key on the stack.
            let blank = new_end(&[0; KEY_LEN], Nonces::big_endian(&[0; 12]));
            self.ahead.insert(Box::new(blank)).replace_key(key, iv);
        }
    }
}

impl<const NONCE_LEN: usize> SealingKey<NONCE_LEN> {
    /// Seals `content ‖ trailer` into a new record body.
    #[inline]
    pub(crate) fn seal(
        &mut self,
        sequence: u64,
        aad: &[u8],
        content: &OutboundChunks<'_>,
        trailer: &[u8],
    ) -> Result<PrefixedPayload, Error> {
        self.count(Sender::new);
        // A new body can't be left uninitialised, and copying costs no more than zeroing.
        let mut body = PrefixedPayload::with_capacity(content.len() + trailer.len() + TAG_LEN);
        body.extend_from_chunks(content);
        body.extend(trailer);
        let text = body.as_mut();
        let sealed = (self.ahead.as_mut()).map(|sender| sender.seal_in_place(sequence, aad, text));
        let tag = match sealed {
            Some(Ok(tag)) => tag,
            // A sender refuses a number that doesn't rise, which rustls's traits allow.
            None | Some(Err(_)) => self.plain.seal(sequence.into(), aad, text)?,
        };
        body.extend(&tag);
        Ok(body)
    }
}

impl<const NONCE_LEN: usize> OpeningKey<NONCE_LEN> {
    /// Opens `ciphertext ‖ tag` in place, and returns the length of the plaintext at its start.
    #[inline]
    pub(crate) fn open(
        &mut self,
        sequence: u64,
        aad: &[u8],
        body: &mut [u8],
    ) -> Result<usize, Error> {
        self.count(Receiver::new);
        let Some(receiver) = &mut self.ahead else {
            return self.plain.open(sequence.into(), aad, body).map(<[u8]>::len);
        };
        let (text, tag) = body.split_last_chunk_mut().ok_or(Error::DecryptError)?;
        let verdict = receiver.open_in_place(sequence, aad, text, tag);
        verdict
            .map(|()| text.len())
            .map_err(|_| Error::DecryptError)
    }
}

#[test]
fn records_are_the_same_as_a_key_becomes_busy_and_quiet_again() {
    const PERIOD: u64 = 64;
    let _held = crate::activity::CLOCK_TEST.lock();
    let (key, iv) = (&AeadKey::from([7; 32]), &[9; 12]);
    let (mut sealing, mut opening) = (
        SealingKey::<12>::new(key, iv),
        OpeningKey::<12>::new(key, iv),
    );
    let mut looked_ahead = Vec::new();
    // The last numbers don't rise.
    for sequence in (0..4 * PERIOD).chain([5, 5]) {
        if sequence == 2 * PERIOD + 5 {
            let mut others = Activity::new();
            (0..1000 * PERIOD).for_each(|_| _ = others.count());
        }
        let mut expected = [0; 40];
        let tag = TrafficKey::<12>::new(key, iv).seal(sequence.into(), b"head", &mut expected);
        let content = &OutboundChunks::from(&[0; 40][..]);
        let mut body = sealing.seal(sequence, b"head", content, &[]).unwrap();
        assert_eq!(body.as_ref(), [&expected[..], &tag.unwrap()].concat());
        if sequence == PERIOD + 9 {
            assert!(opening.open(sequence, b"tail", body.as_mut()).is_err());
        }
        assert_eq!(opening.open(sequence, b"head", body.as_mut()), Ok(40));
        assert_eq!(body.as_ref()[..40], [0; 40]);
        if sequence % PERIOD == 5 {
            looked_ahead.push([sealing.ahead.is_some(), opening.ahead.is_some()]);
        }
    }
    let expected = [false, true, true, false, true, true];
    assert_eq!(looked_ahead, expected.map(|it| [it; 2]));
}
