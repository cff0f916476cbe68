//! The generators against rand_chacha's.

mod common;

common::on_both_sides! {
    use {rand_chacha};

    use rand_chacha::rand_core::{CryptoRng, Rng, SeedableRng};
    use rand_chacha::{ChaCha8Rng, ChaCha12Rng, ChaCha20Rng, ChaChaRng};

    /// The output, stream and position after each of many mixed requests.
    type Transcript = Vec<(Vec<u8>, u64, u128)>;

    fn fill(rng: &mut impl CryptoRng, len: u64) -> Vec<u8> {
        let mut bytes = crate::common::pattern(len as usize);
        rng.fill_bytes(&mut bytes);
        bytes
    }

    macro_rules! walk {
        ($rng:ty, $seed:expr) => {{
            let mut rng = <$rng>::seed_from_u64($seed);
            let mut dice = ::rand_chacha::ChaCha8Rng::seed_from_u64($seed);
            let steps = (0..400).map(|_| {
                let roll = dice.next_u64();
                let mut output = Vec::new();
                match dice.next_u32() % 20 {
                    0 => rng.set_stream(roll),
                    1 => rng.set_word_pos(u128::from(roll) << (roll % 65)),
                    2 => rng.set_word_pos((1 << 68) - u128::from(roll % 700)),
                    3 => rng.set_word_pos((1 << 36) - u128::from(roll % 700)),
                    4 => output = rng.clone().get_seed().into(),
                    5..=6 => output = fill(&mut rng, roll % 3500),
                    7 => output = fill(&mut rng, roll % 9 * 256),
                    8..=10 => output = fill(&mut rng, roll % 70),
                    11..=14 => output = rng.next_u32().to_le_bytes().into(),
                    _ => (0..roll % 150).for_each(|_| output.extend(rng.next_u64().to_le_bytes())),
                }
                (output, rng.get_stream(), rng.get_word_pos())
            });
            steps.collect()
        }};
    }

    pub fn walk_every_generator(seed: u64) -> [Transcript; 3] {
        [walk!(ChaCha8Rng, seed), walk!(ChaCha12Rng, seed), walk!(ChaCha20Rng, seed)]
    }

    pub fn across_the_wrap() -> (u64, u128) {
        let mut rng = ChaChaRng::from_seed([0; 32]);
        rng.set_word_pos((1 << 68) - 1);
        (rng.next_u64(), rng.get_word_pos())
    }

    #[test]
    fn equality_is_by_seed_stream_and_position() {
        let (mut drawn, mut sought) = (ChaChaRng::seed_from_u64(1), ChaChaRng::seed_from_u64(1));
        assert_ne!(drawn, ChaChaRng::seed_from_u64(2));
        fill(&mut drawn, 399);
        assert_ne!(drawn, sought);
        sought.set_word_pos(100);
        assert_eq!(drawn, sought);
        sought.set_stream(1);
        assert_ne!(drawn, sought);
    }
}

#[test]
fn mixed_requests_give_rand_chachas_output_and_positions() {
    for seed in 0..10 {
        let ours = ours::walk_every_generator(seed).concat();
        let upstream = upstream::walk_every_generator(seed).concat();
        for (step, (ours, upstream)) in ours.iter().zip(&upstream).enumerate() {
            assert_eq!(ours, upstream, "seed {seed}, step {step}");
        }
    }
}

#[test]
fn a_stream_wraps_as_in_rand_chacha() {
    assert_eq!(ours::across_the_wrap(), upstream::across_the_wrap());
}

#[test]
fn debug_hides_the_seed() {
    use chasse_compat::rand_chacha::{ChaCha12Rng, rand_core::SeedableRng};

    let rng = ChaCha12Rng::from_seed([7; 32]);
    assert_eq!(format!("{rng:?}"), "ChaCha12Rng { .. }");
}
