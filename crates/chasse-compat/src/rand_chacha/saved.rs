//! A generator's state in rand_chacha's serialised form.

use rand_core::SeedableRng;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

// Some formats record the name of a struct, so each round count has its own.
macro_rules! impl_serde {
    ($($name:ident),*) => {$(
        #[derive(Serialize, Deserialize)]
        struct $name {
            seed: [u8; 32],
            stream: u64,
            word_pos: u128,
        }

        impl Serialize for super::$name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let saved = $name {
                    seed: self.get_seed(),
                    stream: self.get_stream(),
                    word_pos: self.get_word_pos(),
                };
                saved.serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for super::$name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let saved = $name::deserialize(deserializer)?;
                let mut rng = Self::from_seed(saved.seed);
                rng.set_stream(saved.stream);
                rng.set_word_pos(saved.word_pos);
                Ok(rng)
            }
        }
    )*};
}

impl_serde!(ChaCha8Rng, ChaCha12Rng, ChaCha20Rng);
