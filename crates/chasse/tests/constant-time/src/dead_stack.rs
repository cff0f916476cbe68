//! After each operation, the stack below its caller must hold nothing secret.
//!
//! An operation runs again and again, with two keys and plaintexts. Whatever on the dead stack changes
//! with those alone, and is not ciphertext or a tag, came from a secret. That finds one in any form,
//! such as Poly1305's limbs or a word in every lane of a vector.
#![allow(unsafe_code, reason = "this reads memory that belongs to no value")]

use chasse::batch::{self, Packet};
use chasse::hazmat::{ChaCha20, Opener, Sealer, XChaCha20, seal_ssh_packet};
use chasse::quic::HeaderKey;
use chasse::sequence::{Nonces, Receiver, Sender};
use chasse::{Aead, Backend, Poly1305, Text};
use std::hint::black_box;

const SCANNED: usize = 32 * 1024;

/// An operation's secrets, all on the heap, since moving one would leave a copy on the stack.
struct Scene {
    backend: Backend,
    key: Box<[u8; 32]>,
    text: Vec<u8>,
    /// What the operation gives out or takes in that anyone may see, besides the text of a seal.
    public: Vec<u8>,
    stack: Vec<u8>,
}

impl Scene {
    /// Runs `work` on a clean stack, and keeps what it leaves there.
    #[inline(never)]
    fn watch<T>(&mut self, mut work: impl FnMut(&mut [u8]) -> T) -> T {
        #[inline(never)]
        fn clean() -> *const u8 {
            black_box(&mut [0_u8; SCANNED]).as_ptr()
        }
        let (start, at) = (clean(), self.stack.len());
        self.stack.resize(at + SCANNED, 0);
        clean();
        let result = black_box::<&mut dyn FnMut(&mut [u8]) -> T>(&mut work)(&mut self.text);
        for (index, byte) in self.stack[at..].iter_mut().enumerate() {
            // SAFETY: `clean` has just used these addresses, so they are mapped. No value lives there.
            *byte = unsafe { start.add(index).read_volatile() };
        }
        result
    }

    fn publish(&mut self, tag: &[u8]) {
        self.public.extend(self.text.iter().chain(tag));
    }
}

fn one_message<const N: usize>(scene: &mut Scene) {
    let (cipher, nonce, aad) = (
        Box::new(Aead::with_backend(&scene.key, scene.backend)),
        &[1; N],
        &[2; 13],
    );
    let tag = scene.watch(|text| cipher.seal_in_place(nonce, aad, text).unwrap());
    scene.publish(&tag);
    scene.watch(|text| {
        cipher
            .open_in_place(nonce, aad, text, &[0; 16])
            .unwrap_err()
    });
    scene.watch(|text| cipher.open_in_place(nonce, aad, text, &tag).unwrap());
    scene.watch(|text| {
        let (first, second) = text.split_at_mut(text.len() / 3);
        cipher
            .seal_vectored_in_place(nonce, aad, &mut [first, second])
            .unwrap()
    });
    scene.watch(|text| {
        cipher
            .verify_then_open_text(nonce, aad, Text::in_place(text), &tag)
            .unwrap()
    });
}

fn in_pieces(scene: &mut Scene) {
    let cipher = Aead::with_backend(&scene.key, scene.backend);
    let (mut sealer, mut opener) = (
        Box::new(Sealer::new(&cipher, &[1; 12])),
        Box::new(Opener::new(&cipher, &[1; 12])),
    );
    for _ in 0..3 {
        scene.watch(|text| sealer.update_in_place(text).unwrap());
        scene.publish(&[]);
        scene.watch(|text| opener.update_in_place(text).unwrap());
    }
    // A piece of another length ends a run of round ones.
    scene.watch(|text| sealer.update_in_place(&mut text[..1]).unwrap());
    scene.publish(&[]);
}

fn sequence(scene: &mut Scene) {
    let nonces = Nonces::big_endian(&[1; 12]);
    let mut sender = Box::new(Sender::with_backend(&scene.key, nonces, scene.backend));
    let mut receiver = Box::new(Receiver::with_backend(&scene.key, nonces, scene.backend));
    for number in 0..7 {
        let tag = scene.watch(|text| sender.seal_in_place(number, &[2; 13], text).unwrap());
        scene.publish(&tag);
        scene.watch(|text| {
            receiver
                .open_in_place(number, &[2; 13], text, &tag)
                .unwrap()
        });
    }
}

fn many_packets<const N: usize>(scene: &mut Scene) {
    let cipher = Box::new(Aead::with_backend(&scene.key, scene.backend));
    let count = if scene.text.len() <= 64 { 33 } else { 4 };
    let mut buffers = vec![[&scene.text[..], &[0; 16]].concat(); count];
    for opens in [false, true] {
        let mut packets = Vec::from_iter(
            buffers
                .iter_mut()
                .map(|buffer| Packet::new(&cipher, &[1; N], &[2; 13], buffer)),
        );
        if opens {
            assert_eq!(scene.watch(|_| batch::open(&mut packets).rejected), 0);
        } else {
            scene.watch(|_| batch::seal(&mut packets).unwrap());
            scene.public.extend(&buffers[0]);
        }
    }
}

fn ssh_packet(scene: &mut Scene) {
    let (backend, key) = (scene.backend, scene.key.clone());
    let length_key = Box::new(key.map(|byte| !byte));
    let tag = scene.watch(|text| {
        seal_ssh_packet(backend, &key, &length_key, 7, Text::in_place(text)).unwrap()
    });
    scene.publish(&tag);
}

fn primitives(scene: &mut Scene) {
    let mut stream = Box::new(ChaCha20::with_backend(&scene.key, &[1; 12], scene.backend));
    scene.watch(|text| stream.apply_keystream(text).unwrap());
    scene.watch(|_| stream.seek(77).unwrap());
    let mut stream = Box::new(XChaCha20::with_backend(&scene.key, &[1; 24], scene.backend));
    scene.watch(|text| stream.write_keystream(text).unwrap());
    // A MAC's message is no secret.
    scene.text.fill(4);
    let mut mac = Box::new(Poly1305::with_backend(&scene.key, scene.backend));
    scene.watch(|text| {
        text.chunks(text.len() / 2 + 1)
            .for_each(|piece| mac.update(piece))
    });

    let (key, mut masks) = (
        Box::new(HeaderKey::with_backend(&scene.key, scene.backend)),
        vec![[0; 5]; 9],
    );
    scene.watch(|_| batch::header_masks(&[(&*key, &[3; 16]); 9], &mut masks).unwrap());
    scene.watch(|_| masks[0] = key.mask(&[3; 16]));
}

/// A call that leaves 26 bits of the key in its frame, as in the smallest limb.
fn planted(scene: &mut Scene) {
    let key = scene.key.clone();
    scene.watch(|_| {
        // Deep enough to be clear of the words that a call itself saves.
        let limb = u64::from_le_bytes(key.as_chunks().0[0]) >> 38;
        black_box(&[limb, 0, 0, 0, 0, 0, 0, 0]);
    });
}

/// Which of the watched calls left a secret, and how far down the stack it reaches.
fn leak(operation: fn(&mut Scene), backend: Backend, len: usize) -> Option<(usize, usize)> {
    let run = |seed: usize| {
        let mut scene = Scene {
            backend,
            key: Box::new([0; 32]),
            text: vec![0; len],
            public: Vec::new(),
            stack: Vec::new(),
        };
        let rng = &mut fastrand::Rng::with_seed(seed as u64);
        rng.fill(&mut *scene.key);
        rng.fill(&mut scene.text);
        operation(&mut scene);
        scene
    };
    let scenes = [run(0), run(1)];
    let word = |scene: &Scene, index: usize| scene.stack.as_chunks::<8>().0[index];
    // A tag need not be aligned, so a word may hold only a few of its bytes.
    let is_public = |[a, b]: [[u8; 8]; 2]| {
        let differs = |at: &usize| a[*at] != b[*at];
        let span = (0..8).find(differs).unwrap()..(0..8).rfind(differs).unwrap() + 1;
        let [first, second] = (scenes.each_ref()).map(|scene| scene.public.windows(span.len()));
        let wanted = (&a[span.clone()], &b[span]);
        first.zip(second).any(|found| found == wanted)
    };
    let mut suspects = Vec::from_iter(0..scenes[0].stack.len() / 8);
    suspects.retain(|&index| word(&scenes[0], index) != word(&scenes[1], index));
    // Addresses differ too, but they don't go on following the seed.
    for seed in [1, 0, 0, 0, 1, 0, 1, 1] {
        if !suspects.is_empty() {
            let again = run(seed);
            suspects.retain(|&index| word(&again, index) == word(&scenes[seed], index));
        }
    }
    suspects.retain(|&index| !is_public(scenes.each_ref().map(|scene| word(scene, index))));
    let at = 8 * suspects.first()?;
    Some((at / SCANNED, SCANNED - at % SCANNED))
}

pub fn check(backends: &[Backend]) -> Result<(), String> {
    let (_, depth) = leak(planted, backends[0], 0).ok_or("the planted leak went unnoticed")?;
    println!("caught the planted leak, {depth} bytes down");

    type Named = (&'static str, fn(&mut Scene));
    let operations: [Named; 9] = [
        ("the 2013 construction", one_message::<8>),
        ("RFC 8439", one_message::<12>),
        ("XChaCha20-Poly1305", one_message::<24>),
        ("pieces", in_pieces),
        ("a sequence", sequence),
        ("a batch", many_packets::<12>),
        ("a batch of XChaCha", many_packets::<24>),
        ("an SSH packet", ssh_packet),
        ("the primitives", primitives),
    ];
    let mut leaks = 0;
    let tuned = backends.iter().filter(|it| it.name() == "avx512ifma");
    let tuned = tuned.flat_map(|backend| [(backend, "amd"), (backend, "icelake")]);
    for (&backend, cpu) in backends.iter().map(|it| (it, "other")).chain(tuned) {
        Backend::tune_for(cpu.as_bytes());
        for (name, operation) in operations {
            for len in [
                33, 100, 300, 420, 500, 700, 900, 1000, 1420, 2048, 6200, 70_000,
            ] {
                if let Some((call, depth)) = leak(operation, backend, len) {
                    println!(
                        "{backend}: {name}, {len} bytes, call {call}: a secret {depth} bytes down"
                    );
                    leaks += 1;
                }
            }
        }
        println!(
            "{backend}: scanned the stack after {} kinds of operation",
            operations.len()
        );
    }
    (leaks == 0)
        .then_some(())
        .ok_or(format!("{leaks} operations left secrets on the stack"))
}
