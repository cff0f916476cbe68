//! The calls whose instructions are counted.

use std::array;
use std::hint::black_box;

use chasse::batch::{self, Packet};
use chasse::hazmat::{ChaCha20, Sealer};
use chasse::quic::HeaderKey;
use chasse::sequence::{Nonces, Receiver, Sender};
use chasse::{Backend, ChaCha20Poly1305, Poly1305, TAG_LEN, XChaCha20Poly1305};
use ring::aead::{Aad, Algorithm, LessSafeKey, Nonce, UnboundKey};

const KEY: [u8; 32] = [7; 32];
const NONCE: [u8; 12] = [9; 12];
const AAD: &[u8] = b"record header";
const FITS: &str = "the text fits";

const MESSAGE_LENS: [usize; 5] = [64, 256, 576, 1420, 16384];
const PACKET_LEN: usize = 1420;
const PACKETS: usize = 32;
const IMIX: [usize; 12] = [40, 576, 40, 40, 576, 40, 1500, 40, 576, 40, 40, 576];

/// Runs a path's calls, given its name.
type Counter = fn(&str, &mut dyn FnMut());

pub struct Paths {
    pub backend: Backend,
    pub calls: usize,
    pub counter: Counter,
}

impl Paths {
    pub fn all(&self) {
        MESSAGE_LENS.into_iter().for_each(|len| self.messages(len));
        self.forms();
        [64, 256, PACKET_LEN]
            .into_iter()
            .for_each(|len| self.sequence(len));
        self.batches("64", &[64]);
        self.batches("1420", &[PACKET_LEN]);
        self.batches("imix", &IMIX);
        self.header_masks();
    }

    fn count<T>(&self, name: &str, mut work: impl FnMut() -> T) {
        self.count_on_copies(name, (), |()| work());
    }

    /// For work that uses up its input, as opening in place does.
    fn count_on_copies<Input: Clone, T>(
        &self,
        name: &str,
        input: Input,
        mut work: impl FnMut(&mut Input) -> T,
    ) {
        // The first call also detects the CPU and binds the C library's functions.
        work(&mut input.clone());
        let mut copies = vec![input; self.calls];
        (self.counter)(&format!("{} {name}", self.backend), &mut || {
            for copy in &mut copies {
                black_box(work(black_box(copy)));
            }
        });
    }

    fn cipher(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::with_backend(&KEY, self.backend)
    }

    pub fn seal(&self, len: usize) {
        let cipher = self.cipher();
        self.count_on_copies(&format!("seal/{len}"), vec![0; len], |text| {
            cipher.seal_in_place(&NONCE, AAD, text).expect(FITS)
        });
    }

    pub fn seal_by_ring(&self, algorithm: &'static Algorithm, len: usize) {
        let key = UnboundKey::new(algorithm, &KEY[..algorithm.key_len()]);
        let key = LessSafeKey::new(key.expect("the key has the algorithm's length"));
        self.count_on_copies("ring", vec![0; len], |text| {
            let nonce = Nonce::assume_unique_for_key(NONCE);
            (key.seal_in_place_separate_tag(nonce, Aad::from(AAD), text)).expect(FITS)
        });
    }

    fn messages(&self, len: usize) {
        self.seal(len);
        let (cipher, mut text) = (self.cipher(), vec![0; len]);
        let tag = cipher.seal_in_place(&NONCE, AAD, &mut text).expect(FITS);
        self.count_on_copies(&format!("open/{len}"), text.clone(), |text| {
            assert!(cipher.open_in_place(&NONCE, AAD, text, &tag).is_ok());
        });
        self.count(&format!("chacha20/{len}"), || {
            let mut stream = ChaCha20::with_backend(&KEY, &NONCE, self.backend);
            stream.apply_keystream(&mut text).expect(FITS);
        });
        self.count(&format!("poly1305/{len}"), || {
            let mut mac = Poly1305::with_backend(black_box(&KEY), self.backend);
            mac.update(&text);
            mac.finish()
        });
    }

    fn forms(&self) {
        let name = |form| format!("{form}/{PACKET_LEN}");
        let (cipher, input, mut text) = (self.cipher(), [0; PACKET_LEN], [0; PACKET_LEN]);
        let extended = XChaCha20Poly1305::with_backend(&KEY, self.backend);
        self.count(&name("seal-out-of-place"), || {
            (cipher.seal_into(&NONCE, AAD, &input, &mut text)).expect(FITS)
        });
        self.count(&name("seal-xchacha"), || {
            (extended.seal_in_place(&[9; 24], AAD, &mut text)).expect(FITS)
        });
        self.count(&name("seal-in-two-pieces"), || {
            let mut pieces: [_; 2] = text.split_at_mut(PACKET_LEN / 2).into();
            let tag = cipher.seal_vectored_in_place(&NONCE, AAD, &mut pieces);
            tag.expect(FITS)
        });
        self.count(&name("seal-incrementally"), || {
            let mut sealer = Sealer::new(&cipher, &NONCE);
            sealer.update_aad(AAD).expect(FITS);
            sealer.update_in_place(&mut text).expect(FITS);
            sealer.finish()
        });
        self.count(&name("reject"), || {
            let verdict = cipher.open_in_place(&NONCE, AAD, &mut text, &[0; TAG_LEN]);
            assert!(verdict.is_err());
        });
    }

    /// A new key's first messages. One alone wouldn't do, as some find their keystream waiting.
    fn sequence(&self, len: usize) {
        let (nonces, mut texts) = (Nonces::big_endian(&NONCE), vec![vec![0; len]; PACKETS]);
        let seal = |texts: &mut Vec<Vec<u8>>| -> [_; PACKETS] {
            let mut sender = Sender::with_backend(&KEY, nonces, self.backend);
            array::from_fn(|i| (sender.seal_in_place(i as u64, AAD, &mut texts[i])).expect(FITS))
        };
        self.count_on_copies(&format!("sequence-seal/{len}"), texts.clone(), seal);
        let tags = seal(&mut texts);
        self.count_on_copies(&format!("sequence-open/{len}"), texts, |texts| {
            let mut receiver = Receiver::with_backend(&KEY, nonces, self.backend);
            for ((text, tag), number) in texts.iter_mut().zip(&tags).zip(0..) {
                assert!(receiver.open_in_place(number, AAD, text, tag).is_ok());
            }
        });
    }

    fn batches(&self, name: &str, lens: &[usize]) {
        type Buffers = [Vec<u8>; PACKETS];
        let cipher = self.cipher();
        let mut buffers: Buffers = array::from_fn(|i| vec![0; lens[i % lens.len()] + TAG_LEN]);
        let seal = |buffers: &mut Buffers| batch::seal(&mut packets(&cipher, buffers)).expect(FITS);
        self.count_on_copies(&format!("batch-seal/{name}"), buffers.clone(), seal);
        seal(&mut buffers);
        self.count_on_copies(&format!("batch-open/{name}"), buffers, |buffers| {
            let tally = batch::open(&mut packets(&cipher, buffers));
            assert_eq!(tally.accepted, PACKETS);
        });
    }

    fn header_masks(&self) {
        let (key, sample) = (HeaderKey::with_backend(&KEY, self.backend), [5; 16]);
        self.count("mask", || key.mask(black_box(&sample)));
        self.count_on_copies("batch-masks", [[0; 5]; PACKETS], |masks| {
            batch::header_masks(&[(&key, &sample); PACKETS], masks).expect("one mask each");
        });
    }
}

fn packets<'a, 'buf>(
    cipher: &'a ChaCha20Poly1305,
    buffers: &'buf mut [Vec<u8>; PACKETS],
) -> [Packet<'a, 'buf>; PACKETS] {
    let buffers = buffers.each_mut();
    buffers.map(|buffer| Packet::new(cipher, &NONCE, AAD, buffer))
}
