//! A failed open shows no plaintext and loses nothing.

use crate::support::case::Case;
use crate::support::for_each_nonce_len;
use crate::support::forgery::{assert_rejected, bound_bits, forge};
use crate::support::form::Form;
use crate::support::sweep::{self, PATH_LENGTHS, thin};
use chasse::Backend;
use fastrand::Rng;

for_each_nonce_len!(at_every_length, for_every_changed_bit, for_moved_boundaries);

fn assert_rejected_everywhere<const N: usize>(forged: &Case<N>) {
    Backend::available().for_each(|backend| assert_rejected(forged, backend, Form::all()));
}

fn at_every_length<const N: usize>() {
    for len in sweep::lengths() {
        let case = Case::<N>::of_lengths(len % 37, len);
        let bit = Rng::with_seed(len as u64).usize(..bound_bits(&case));
        assert_rejected_everywhere(&forge(&case, bit));
    }
}

fn for_every_changed_bit<const N: usize>() {
    let case = Case::<N>::of_lengths(17, 33);
    thin(0..bound_bits(&case)).for_each(|bit| assert_rejected_everywhere(&forge(&case, bit)));
}

/// Zeros that look like padding, and a byte that moves from the text to the AAD.
fn for_moved_boundaries<const N: usize>() {
    for len in thin(PATH_LENGTHS) {
        let case = Case::<N>::of_lengths(13, len + 1);
        let mut forgeries = [case.clone(), case.clone(), case];
        forgeries[0].aad.push(0);
        forgeries[1].ciphertext.push(0);
        let moved = forgeries[2].ciphertext.remove(0);
        forgeries[2].aad.push(moved);
        forgeries.iter().for_each(assert_rejected_everywhere);
    }
}

/// The output is read-only memory, so any write is a segmentation fault.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn verifying_first_writes_nothing_for_a_forgery() {
    use crate::support::pages::Unwritable;
    use chasse::{Error, Text};

    fn check<const N: usize>(len: usize) {
        let (case, mut unwritable) = (Case::<N>::of_lengths(13, len), Unwritable::new(len + 1));
        for backend in Backend::available() {
            let cipher = case.cipher(backend);
            let open = |text: Text<'_>, tag| {
                cipher.verify_then_open_text(&case.nonce, &case.aad, text, tag)
            };
            let output = &mut unwritable.bytes()[..len];
            assert_eq!(
                open(Text::in_place(output), &[0; 16]),
                Err(Error::Authentication)
            );
            let apart = Text::separate(&case.ciphertext, output).unwrap();
            assert_eq!(open(apart, &[0; 16]), Err(Error::Authentication));

            let mut text = case.ciphertext.clone();
            open(Text::in_place(&mut text), &case.tag).unwrap();
            assert!(text == case.plaintext, "{backend}, {case}");
        }
    }
    for len in
        crate::support::sweep::thin([6200, 0, 1, 64, 255, 256, 511, 512, 1023, 1024, 2048, 2049])
    {
        check::<8>(len);
        check::<12>(len);
        check::<24>(len);
    }
}
