//! A failed open shows no plaintext and loses nothing.

use crate::support::case::Case;
use crate::support::form::Form;
use crate::support::sweep::{self, PATH_LENGTHS, thin};
use crate::support::{assert_same, flip_bit, for_each_nonce_len};
use chasse::{Backend, Error};
use fastrand::Rng;

for_each_nonce_len!(at_every_length, for_every_changed_bit, for_moved_boundaries);

pub fn assert_rejected<const N: usize>(
    forged: &Case<N>,
    backend: Backend,
    forms: impl IntoIterator<Item = Form>,
) {
    let cipher = forged.cipher(backend);
    let zeros = vec![0; forged.ciphertext.len()];
    let mut output = zeros.clone();
    for form in forms {
        let context = format_args!("{backend} {form:?}, {forged}");
        let verdict = form.open(
            forged.call(&cipher, &forged.ciphertext, &mut output),
            &forged.tag,
        );
        assert_eq!(verdict, Err(Error::Authentication), "{context}");
        match form {
            // The first has no output. The others release it unverified, hence `hazmat`.
            Form::Allocating | Form::IncrementalInPlace | Form::IncrementalInto => {}
            _ if form.is_in_place() => assert_same(&output, &forged.ciphertext, context),
            _ => assert_same(&output, &zeros, context),
        }
    }
}

fn assert_rejected_everywhere<const N: usize>(forged: &Case<N>) {
    Backend::available().for_each(|backend| assert_rejected(forged, backend, Form::all()));
}

/// Flips one bit of everything that the tag binds, counted as one string.
fn forge<const N: usize>(case: &Case<N>, mut bit: usize) -> Case<N> {
    let mut forged = case.clone();
    let Case {
        key,
        nonce,
        aad,
        ciphertext,
        tag,
        ..
    } = &mut forged;
    for part in [&mut tag[..], key, nonce, aad, ciphertext] {
        if bit < 8 * part.len() {
            flip_bit(part, bit);
            break;
        }
        bit -= 8 * part.len();
    }
    forged
}

fn bound_bits<const N: usize>(case: &Case<N>) -> usize {
    8 * (16 + 32 + N + case.aad.len() + case.ciphertext.len())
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
