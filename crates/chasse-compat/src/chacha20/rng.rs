//! The `chacha20` crate's generators: rand_chacha's output, with other methods.

use core::convert::Infallible;

use rand_core::{SeedableRng, TryCryptoRng, TryRng};
use zeroize::ZeroizeOnDrop;

use crate::rand_chacha::Generator;

const WORDS_PER_BLOCK: u128 = 16;

/// A generator's seed.
pub type Seed = [u8; 32];
/// A saved generator: the seed, 8 bytes of stream and 9 of word position, little-endian.
pub type SerializedRngState = [u8; 49];

macro_rules! generators {
    ($($name:ident = $rounds:literal),*) => {$(
        #[doc = concat!("The generator with ", $rounds, " rounds.")]
        ///
        /// A seed has 2^64 streams, each of 2^64 blocks of sixteen 32-bit words.
        #[derive(Debug, PartialEq, Eq)]
        pub struct $name(Generator<$rounds>);

        impl $name {
            /// The seed that the generator was made from.
            #[must_use]
            pub fn get_seed(&self) -> Seed {
                self.0.get_seed()
            }

            /// The number of the current stream, at first 0.
            #[must_use]
            pub fn get_stream(&self) -> u64 {
                self.0.get_stream()
            }

            /// Moves to the start of a stream, where rand_chacha's keeps its position.
            pub fn set_stream(&mut self, stream: u64) {
                self.0.set_word_pos(0);
                self.0.set_stream(stream);
            }

            /// The position in the stream, in words.
            #[must_use]
            pub fn get_word_pos(&self) -> u128 {
                self.0.get_word_pos()
            }

            /// Moves to a position in the stream, in words, taken modulo 2^68.
            pub fn set_word_pos(&mut self, word_offset: u128) {
                self.0.set_word_pos(word_offset);
            }

            /// The block that holds the next word.
            #[must_use]
            pub fn get_block_pos(&self) -> u64 {
                (self.get_word_pos() / WORDS_PER_BLOCK) as u64
            }

            /// Moves to the start of a block.
            pub fn set_block_pos(&mut self, block_pos: u64) {
                self.set_word_pos(u128::from(block_pos) * WORDS_PER_BLOCK);
            }

            /// Saves the generator. The result is as secret as the seed.
            #[must_use]
            pub fn serialize_state(&self) -> SerializedRngState {
                save(&self.0)
            }

            /// Restores a saved generator.
            #[must_use]
            pub fn deserialize_state(state: &SerializedRngState) -> Self {
                Self(restore(state))
            }
        }

        impl SeedableRng for $name {
            type Seed = Seed;

            #[inline]
            fn from_seed(seed: Seed) -> Self {
                Self(Generator::from_seed(seed))
            }
        }

        impl TryRng for $name {
            type Error = Infallible;

            #[inline]
            fn try_next_u32(&mut self) -> Result<u32, Infallible> {
                self.0.try_next_u32()
            }

            #[inline]
            fn try_next_u64(&mut self) -> Result<u64, Infallible> {
                self.0.try_next_u64()
            }

            #[inline]
            fn try_fill_bytes(&mut self, output: &mut [u8]) -> Result<(), Infallible> {
                self.0.try_fill_bytes(output)
            }
        }

        impl TryCryptoRng for $name {}

        impl ZeroizeOnDrop for $name {}
    )*};
}

generators!(ChaCha8Rng = 8, ChaCha12Rng = 12, ChaCha20Rng = 20);

fn save<const ROUNDS: usize>(generator: &Generator<ROUNDS>) -> SerializedRngState {
    let mut state = [0; _];
    state[..32].copy_from_slice(&generator.get_seed());
    state[32..40].copy_from_slice(&generator.get_stream().to_le_bytes());
    state[40..].copy_from_slice(&generator.get_word_pos().to_le_bytes()[..9]);
    state
}

fn restore<const ROUNDS: usize>(state: &SerializedRngState) -> Generator<ROUNDS> {
    let (mut stream, mut position) = ([0; 8], [0; 16]);
    stream.copy_from_slice(&state[32..40]);
    position[..9].copy_from_slice(&state[40..]);
    let mut generator = Generator::from_seed(core::array::from_fn(|index| state[index]));
    generator.set_stream(u64::from_le_bytes(stream));
    generator.set_word_pos(u128::from_le_bytes(position));
    generator
}
