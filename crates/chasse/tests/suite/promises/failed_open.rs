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
