//! The three AEADs against the reference, in every form.

use crate::support::case::Case;
use crate::support::form::{Call, Form};
use crate::support::sweep::{self, PATH_LENGTHS, pairs, thin};
use crate::support::{assert_same, flip_bit, for_each_nonce_len, hex_array};
use chasse::{Aead, Backend, Error, XChaCha20Poly1305};
use std::collections::HashSet;

for_each_nonce_len!(
    every_length,
    every_short_aad_before_wide_text,
    long_aad,
    every_alignment,
    input_shorter_than_a_tag_is_rejected,
    unequal_lengths_are_refused_untouched,
    no_pieces_are_an_empty_text,
);

fn every_length<const N: usize>() {
    // 37 is odd, so each length of AAD meets each kind of tail.
    sweep::lengths().for_each(|len| Case::<N>::of_lengths(len % 37, len).check());
}

/// Kernels may treat a TLS record's 5 or 13 bytes, or none, specially.
#[test]
fn every_length_with_common_aad() {
    for (len, aad_len) in pairs(0..=1100, [0, 5, 13, 16]) {
        let case = Case::<12>::of_lengths(aad_len, len);
        for backend in Backend::available() {
            case.check_forms(&case.cipher(backend), [Form::InPlace, Form::Into]);
        }
    }
}

#[test]
fn each_cpus_loop_on_avx512ifma() {
    let Some(backend) = Backend::from_name("avx512ifma") else {
        return sweep::announce("no avx512ifma here, so its loops were not tested");
    };
    let _held = sweep::TUNING.lock();
    // A stride of 47 gives every count of blocks modulo 16, at each place in a twin pass.
    let edges = [1024, 1984, 1985, 2048, 2240, 2241, 5120, 16_384, 70_001];
    for len in thin((961..=9600).step_by(47).chain(edges)) {
        let case = Case::<12>::of_lengths(len % 37, len);
        let legacy = Case::<8>::of_lengths(len % 37, len);
        for cpu in ["amd", "icelake", "other"] {
            Backend::tune_for(cpu.as_bytes());
            case.check_forms(&case.cipher(backend), Form::all());
            legacy.check_forms(&legacy.cipher(backend), Form::all());
        }
    }
}

fn every_short_aad_before_wide_text<const N: usize>() {
    for (len, aad_len) in pairs([0, 1, 256, 1024, 2049], 0..=64) {
        Case::<N>::of_lengths(aad_len, len).check();
    }
}

fn long_aad<const N: usize>() {
    let long = [1023, 1024, 1025, 2047, 4096, 4099, 16_385];
    for (turn, aad_len) in thin((65..=600).chain(long).enumerate()) {
        Case::<N>::of_lengths(aad_len, PATH_LENGTHS[turn % 15]).check();
    }
}

fn every_alignment<const N: usize>() {
    for (len, offset) in pairs([1, 63, 200, 577, 2113], 0..64) {
        let case = Case::<N>::of_lengths(21, len);
        let aad = Offset::new(&case.aad, 63 - offset);
        let plaintext = Offset::new(&case.plaintext, offset * 5 % 64);
        let ciphertext = Offset::new(&case.ciphertext, offset * 11 % 64);
        let mut output = Offset::new(&case.plaintext, offset);
        for backend in Backend::available() {
            let cipher = case.cipher(backend);
            for form in Form::DIRECT {
                let context = format_args!("{backend} {form:?}, offset {offset}, {case}");
                let call = case.call(&cipher, plaintext.get(), output.get_mut());
                assert_eq!(
                    form.seal(Call {
                        aad: aad.get(),
                        ..call
                    }),
                    Ok(case.tag),
                    "{context}"
                );
                output.assert_holds_only(&case.ciphertext, context);

                let call = case.call(&cipher, ciphertext.get(), output.get_mut());
                assert_eq!(
                    form.open(
                        Call {
                            aad: aad.get(),
                            ..call
                        },
                        &case.tag
                    ),
                    Ok(()),
                    "{context}"
                );
                output.assert_holds_only(&case.plaintext, context);
            }
        }
    }
}

/// Bytes at a chosen distance from a 64-byte boundary, with filler on both sides.
struct Offset {
    storage: Vec<u8>,
    range: std::ops::Range<usize>,
}

impl Offset {
    const FILLER: u8 = 0x3c;

    fn new(bytes: &[u8], offset: usize) -> Self {
        let mut storage = vec![Self::FILLER; bytes.len() + 256];
        let start = storage.as_ptr().align_offset(64) + 64 + offset;
        let range = start..start + bytes.len();
        storage[range.clone()].copy_from_slice(bytes);
        Self { storage, range }
    }

    fn get(&self) -> &[u8] {
        &self.storage[self.range.clone()]
    }

    fn get_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.range.clone()]
    }

    fn assert_holds_only(&self, bytes: &[u8], context: std::fmt::Arguments) {
        let mut expected = vec![Self::FILLER; self.storage.len()];
        expected[self.range.clone()].copy_from_slice(bytes);
        assert_same(&self.storage, &expected, context);
    }
}

fn input_shorter_than_a_tag_is_rejected<const N: usize>() {
    let case = Case::<N>::of_lengths(0, 0);
    for len in 0..16 {
        let opened = Aead::new(&case.key).open(&case.nonce, &[], &case.tag[..len]);
        assert_eq!(opened, Err(Error::Authentication));
    }
}

fn unequal_lengths_are_refused_untouched<const N: usize>() {
    let Case {
        key,
        nonce,
        plaintext: text,
        tag,
        ..
    } = Case::<N>::of_lengths(0, 100);
    let cipher = Aead::new(&key);
    let pieces = [&text[..30], &text[30..]];
    for len in [0, 30, 99, 101, 116] {
        let output = &mut vec![7; len][..];
        let errors = [
            cipher.seal_into(&nonce, &[], &text, output).err(),
            cipher.open_into(&nonce, &[], &text, output, &tag).err(),
            cipher
                .seal_vectored_into(&nonce, &[], &pieces, output)
                .err(),
            cipher
                .open_vectored_into(&nonce, &[], &pieces, output, &tag)
                .err(),
            #[cfg(feature = "rayon")]
            chasse::parallel::seal_into(&cipher, &nonce, &[], &text, output).err(),
            #[cfg(feature = "rayon")]
            chasse::parallel::open_into(&cipher, &nonce, &[], &text, output, &tag).err(),
        ];
        assert_eq!(errors, errors.map(|_| Some(Error::LengthMismatch)));
        assert_eq!(output, vec![7; len]);
    }
}

fn no_pieces_are_an_empty_text<const N: usize>() {
    let Case {
        key,
        nonce,
        aad,
        tag,
        ..
    } = Case::<N>::of_lengths(9, 0);
    let cipher = Aead::new(&key);
    assert_eq!(
        cipher.seal_vectored_in_place(&nonce, &aad, &mut []),
        Ok(tag)
    );
    assert_eq!(
        cipher.seal_vectored_into(&nonce, &aad, &[], &mut []),
        Ok(tag)
    );
    assert_eq!(
        cipher.open_vectored_in_place(&nonce, &aad, &mut [], &tag),
        Ok(())
    );
    assert_eq!(
        cipher.open_vectored_into(&nonce, &aad, &[], &mut [], &tag),
        Ok(())
    );
}

#[test]
fn empty_input_has_a_tag() {
    let case = Case::from_ciphertext([0; 32], [0; 12], &[], &[]);
    assert_eq!(case.tag, hex_array("4eb972c9a8fb3a1b382bb4d36f5ffad1"));
    case.check();
}

#[test]
fn a_clone_outlives_its_original() {
    let case = Case::<12>::of_lengths(13, 300);
    for backend in Backend::available() {
        let clone = case.cipher(backend).clone();
        assert_eq!(clone.backend(), backend);
        case.check_forms(&clone, [Form::InPlace]);
    }
}

#[test]
#[cfg_attr(target_family = "wasm", ignore = "there are no threads")]
fn many_threads_share_one_cipher() {
    let key = [9; 32];
    let cases: Vec<_> = thin(0..200u8)
        .map(|i| Case::from_ciphertext(key, [i; 12], &[i; 13], &vec![i; 23 * usize::from(i)]))
        .collect();
    for backend in Backend::available() {
        let cipher = Aead::with_backend(&key, backend);
        let start = std::sync::Barrier::new(16);
        std::thread::scope(|scope| {
            for first in 0..16 {
                let turn = cases.iter().cycle().skip(13 * first).take(cases.len());
                scope.spawn(|| {
                    start.wait();
                    turn.for_each(|case| {
                        case.check_forms(&cipher, [Form::InPlace, Form::BatchOfOne])
                    });
                });
            }
        });
    }
}

#[test]
fn a_random_nonce_is_fresh_and_prefixed() {
    let Case {
        key,
        aad,
        plaintext,
        ..
    } = Case::<24>::of_lengths(5, 70);
    let cipher = XChaCha20Poly1305::new(&key);
    let mut nonces = Vec::new();
    for _ in 0..16 {
        let sealed = cipher.seal_with_random_nonce(&aad, &plaintext).unwrap();
        let (nonce, rest) = sealed.split_first_chunk::<24>().unwrap();
        let expected = Case::from_ciphertext(key, *nonce, &aad, &rest[..plaintext.len()]);
        assert_eq!(
            (&plaintext, rest),
            (&expected.plaintext, &expected.sealed()[..])
        );
        assert_eq!(
            cipher.open_with_prefixed_nonce(&aad, &sealed).as_ref(),
            Ok(&plaintext)
        );
        nonces.push(*nonce);
    }
    assert_every_byte_varies(&nonces);
}

#[test]
fn a_prefixed_message_that_is_cut_or_changed_is_rejected() {
    let case = Case::<24>::of_lengths(0, 3);
    let cipher = XChaCha20Poly1305::new(&case.key);
    let open = |sealed: &[u8]| cipher.open_with_prefixed_nonce(&[], sealed);
    let sealed = [&case.nonce[..], &case.sealed()].concat();
    assert_eq!(open(&sealed), Ok(case.plaintext));
    for at in 0..sealed.len() {
        let mut changed = sealed.clone();
        flip_bit(&mut changed, 8 * at);
        assert_eq!(open(&changed), Err(Error::Authentication));
        assert_eq!(open(&sealed[..at]), Err(Error::Authentication));
    }
}

#[test]
fn generated_keys_are_fresh() {
    assert_every_byte_varies(&[(); 16].map(|()| chasse::generate_key().unwrap()));
}

/// Sixteen random bytes are all equal once in 2^120 tries.
fn assert_every_byte_varies<const LEN: usize>(samples: &[[u8; LEN]]) {
    for at in 0..LEN {
        let values: HashSet<u8> = samples.iter().map(|sample| sample[at]).collect();
        assert!(values.len() > 1, "byte {at} never changes");
    }
}
