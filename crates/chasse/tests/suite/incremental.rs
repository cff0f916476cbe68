//! What is particular to `Sealer` and `Opener`: the order of calls, cloning and short tags.

use crate::support::case::Case;
use crate::support::sweep::{TUNING, thin};
use crate::support::{flip_bit, for_each_nonce_len};
use chasse::hazmat::{Opener, Sealer};
use chasse::{Aead, Backend, Error};

for_each_nonce_len!(
    a_refused_call_changes_nothing,
    a_clone_carries_on_alone,
    calls_may_be_left_out,
    round_pieces_among_others
);

fn after_aad<const N: usize>(case: &Case<N>, backend: Backend) -> (Sealer, Opener) {
    let cipher = case.cipher(backend);
    let (mut sealer, mut opener) = (
        Sealer::new(&cipher, &case.nonce),
        Opener::new(&cipher, &case.nonce),
    );
    sealer.update_aad(&case.aad).unwrap();
    opener.update_aad(&case.aad).unwrap();
    (sealer, opener)
}

fn feed<const N: usize>(
    case: &Case<N>,
    (sealer, opener): &mut (Sealer, Opener),
    range: std::ops::Range<usize>,
) {
    let mut text = case.plaintext[range.clone()].to_vec();
    sealer.update_in_place(&mut text).unwrap();
    assert_eq!(text, case.ciphertext[range.clone()]);
    opener.update_in_place(&mut text).unwrap();
    assert_eq!(text, case.plaintext[range]);
}

fn finish<const N: usize>(case: &Case<N>, (sealer, opener): (Sealer, Opener)) {
    assert_eq!(sealer.finish(), case.tag);
    assert_eq!(opener.finish(&case.tag), Ok(()));
}

fn a_refused_call_changes_nothing<const N: usize>() {
    let case = Case::<N>::of_lengths(13, 100);
    let mut both = after_aad(&case, Backend::detect());
    feed(&case, &mut both, 0..30);
    assert_eq!(both.0.update_aad(b"late"), Err(Error::AadAfterText));
    assert_eq!(both.1.update_aad(b"late"), Err(Error::AadAfterText));
    let mut output = [7; 5];
    assert_eq!(
        both.0.update_into(&[0; 4], &mut output),
        Err(Error::LengthMismatch)
    );
    assert_eq!(
        both.1.update_into(&[0; 6], &mut output),
        Err(Error::LengthMismatch)
    );
    assert_eq!(output, [7; 5]);
    feed(&case, &mut both, 30..100);
    finish(&case, both);
}

fn a_clone_carries_on_alone<const N: usize>() {
    let case = Case::<N>::of_lengths(13, 700);
    for backend in Backend::available() {
        for cut in thin(0..=130) {
            let mut original = after_aad(&case, backend);
            feed(&case, &mut original, 0..cut);
            for mut both in [original.clone(), original] {
                feed(&case, &mut both, cut..700);
                finish(&case, both);
            }
        }
    }
}

/// With IFMA, a run of round pieces keeps the MAC in its lanes. The 2013 construction gets there only
/// if its associated data and that length fill whole blocks, as 8 bytes do.
fn round_pieces_among_others<const N: usize>() {
    let (_held, rng) = (TUNING.lock(), &mut fastrand::Rng::with_seed(1));
    let lens = [256, 512, 512, 768, 1024, 2816, 4096, 0, 1, 64, 255, 3136];
    for cpu in thin([["amd"; 30], ["icelake"; 30], ["other"; 30]].concat()) {
        Backend::tune_for(cpu.as_bytes());
        let pieces = [1024]
            .into_iter()
            .chain((0..rng.usize(1..8)).map(|_| rng.choice(lens).unwrap()))
            .collect::<Vec<_>>();
        let case = Case::<N>::of_lengths(rng.choice([8, 13]).unwrap(), pieces.iter().sum());
        let (mut both, mut done) = (after_aad(&case, Backend::detect()), 0);
        for len in pieces {
            feed(&case, &mut both, done..done + len);
            (both, done) = (both.clone(), done + len);
        }
        finish(&case, both);
    }
}

fn calls_may_be_left_out<const N: usize>() {
    let no_text = Case::<N>::of_lengths(13, 0);
    finish(&no_text, after_aad(&no_text, Backend::detect()));
    for len in [0, 50] {
        let no_aad = Case::<N>::of_lengths(0, len);
        let cipher = Aead::new(&no_aad.key);
        let mut both = (
            Sealer::new(&cipher, &no_aad.nonce),
            Opener::new(&cipher, &no_aad.nonce),
        );
        if len > 0 {
            feed(&no_aad, &mut both, 0..len);
        }
        finish(&no_aad, both);
    }
}

#[test]
fn a_truncated_tag_is_checked_in_every_bit() {
    let case = Case::<12>::of_lengths(13, 0);
    let (_, opener) = after_aad(&case, Backend::detect());
    let check = |tag: &[u8]| opener.clone().finish_truncated(tag);
    for len in 1..=16 {
        assert_eq!(check(&case.tag[..len]), Ok(()));
        for bit in 0..8 * len {
            let mut forged = case.tag;
            flip_bit(&mut forged, bit);
            assert_eq!(check(&forged[..len]), Err(Error::Authentication));
        }
    }
    assert_eq!(check(&[]), Err(Error::TagLength));
    assert_eq!(
        check(&[&case.tag[..], &[0]].concat()),
        Err(Error::TagLength)
    );
}
