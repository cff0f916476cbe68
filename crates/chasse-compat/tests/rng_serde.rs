//! A saved generator moves between rand_chacha and this crate.

use chasse_compat::rand_chacha::ChaCha12Rng;
use rand_core::{Rng, SeedableRng};

#[test]
fn saved_states_are_interchangeable() {
    let mut upstream = rand_chacha::ChaCha12Rng::seed_from_u64(1);
    upstream.set_stream(u64::MAX - 1);
    upstream.set_word_pos((1 << 67) + 5);

    let saved = serde_json::to_string(&upstream).unwrap();
    let mut ours: ChaCha12Rng = serde_json::from_str(&saved).unwrap();
    assert_eq!(ours.next_u64(), upstream.next_u64());
    assert_eq!(
        serde_json::to_string(&ours).unwrap(),
        serde_json::to_string(&upstream).unwrap()
    );
}
