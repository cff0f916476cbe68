//! The generators of the `chacha20` module against that crate's.

mod common;

common::on_both_sides! {
    use {chacha20};

    use chacha20::rand_core::{Rng, SeedableRng};
    use chacha20::{ChaCha8Rng, ChaCha12Rng, ChaCha20Rng, Seed, SerializedRngState};

    /// The output, block and saved state after each move.
    type Transcript = Vec<(Vec<u8>, u64, u64, SerializedRngState)>;

    macro_rules! walk {
        ($rng:ty) => {{
            let seed: Seed = std::array::from_fn(|index| index as u8);
            let mut rng = <$rng>::from_seed(seed);
            let steps = (1..60_u64).map(|step| {
                let far = step.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                match step % 5 {
                    0 => rng.set_stream(far),
                    1 => rng.set_block_pos(far),
                    2 => rng.set_word_pos(u128::from(far) * 15),
                    3 => rng = <$rng>::deserialize_state(&rng.serialize_state()),
                    _ => assert_eq!(rng, <$rng>::deserialize_state(&rng.serialize_state())),
                }
                let mut output = crate::common::pattern(step as usize * 37);
                rng.fill_bytes(&mut output);
                output.extend(rng.next_u32().to_le_bytes());
                (output, rng.next_u64(), rng.get_block_pos(), rng.serialize_state())
            });
            let transcript = steps.collect();
            assert_eq!(rng.get_seed(), seed);
            assert_eq!(rng.get_stream().to_le_bytes(), rng.serialize_state()[32..40]);
            transcript
        }};
    }

    pub fn walk_every_generator() -> [Transcript; 3] {
        [walk!(ChaCha8Rng), walk!(ChaCha12Rng), walk!(ChaCha20Rng)]
    }
}

#[test]
fn moves_and_saved_states_are_upstreams() {
    assert_eq!(
        ours::walk_every_generator(),
        upstream::walk_every_generator()
    );
}
