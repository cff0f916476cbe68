//! QUIC's header protection, singly and in batches.

use crate::reference;
use crate::support::random_array;
use crate::support::sweep::thin;
use chasse::quic::HeaderKey;
use chasse::{Backend, Error, batch};
use fastrand::Rng;

#[test]
fn every_count_matches_the_reference() {
    let rng = &mut Rng::with_seed(1);
    for count in thin((0..=70).chain([127, 128, 129])) {
        let mut inputs: Vec<([u8; 32], [u8; 16])> = (0..count)
            .map(|_| (random_array(rng), random_array(rng)))
            .collect();
        // The sample is the counter, so the last block is as likely as any.
        for (_, sample) in inputs.iter_mut().skip(count % 3).step_by(3) {
            sample[..4].fill(0xff);
        }
        let expected: Vec<_> = inputs
            .iter()
            .map(|(key, sample)| reference::header_mask(key, sample))
            .collect();
        for backend in Backend::available() {
            let keys: Vec<_> = inputs
                .iter()
                .map(|(key, _)| HeaderKey::with_backend(key, backend))
                .collect();
            let requests: Vec<_> = keys
                .iter()
                .zip(inputs.iter().map(|(_, sample)| sample))
                .collect();
            let singly: Vec<_> = requests
                .iter()
                .map(|(key, sample)| key.mask(sample))
                .collect();
            assert_eq!(singly, expected, "{backend}, singly");
            let mut masks = vec![[0xa5; 5]; count];
            assert_eq!(batch::header_masks(&requests, &mut masks), Ok(()));
            assert_eq!(masks, expected, "{backend}, {count} at once");
        }
    }
}

#[test]
fn unequal_counts_are_refused_untouched() {
    let key = HeaderKey::new(&[1; 32]);
    for count in [0, 2, 4] {
        let mut masks = vec![[7; 5]; count];
        let outcome = batch::header_masks(&[(&key, &[2; 16]); 3], &mut masks);
        assert_eq!(outcome, Err(Error::LengthMismatch));
        assert_eq!(masks, vec![[7; 5]; count]);
    }
}
