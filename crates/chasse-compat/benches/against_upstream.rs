//! This crate and the crates that it replaces, taking turns: `cargo bench -p chasse-compat`.

use std::hint::black_box;
use std::time::Instant;

use aead::{AeadInOut, KeyInit};
use chasse_compat as ours;
use cipher::{KeyIvInit, StreamCipher};
use rand_core::{Rng, SeedableRng};

const ROUNDS: usize = 101;
const TURN_SECONDS: f64 = 0.001;

/// Makes the given number of calls, and returns the seconds that each took.
type Rival = Box<dyn FnMut(usize) -> f64>;

fn rival(mut call: impl FnMut() + 'static) -> Rival {
    Box::new(move |calls| {
        let start = Instant::now();
        (0..calls).for_each(|_| call());
        start.elapsed().as_secs_f64() / calls as f64
    })
}

fn compare(name: &str, mut rivals: [Rival; 2]) {
    let calls = (TURN_SECONDS / rivals[1](1000)) as usize + 1;
    let mut rounds = [[0.0; 2]; ROUNDS];
    for (round, seconds) in rounds.iter_mut().enumerate() {
        for side in [round % 2, 1 - round % 2] {
            // The clock rate is at first still the other side's.
            rivals[side](calls / 2 + 1);
            seconds[side] = rivals[side](calls);
        }
    }
    let median = |figure: fn([f64; 2]) -> f64| {
        let mut figures = rounds.map(figure);
        figures.sort_by(f64::total_cmp);
        figures[ROUNDS / 2]
    };
    println!(
        "| {name} | {:.1} | {:.1} | {:.2}× |",
        median(|[ours, _]| ours * 1e9),
        median(|[_, upstream]| upstream * 1e9),
        median(|[ours, upstream]| upstream / ours),
    );
}

fn next_u64<R: Rng + SeedableRng + 'static>() -> Rival {
    let mut rng = R::seed_from_u64(1);
    rival(move || _ = black_box(rng.next_u64()))
}

fn fill_bytes<R: Rng + SeedableRng + 'static>(len: usize) -> Rival {
    let (mut rng, mut buffer) = (R::seed_from_u64(1), vec![0; len]);
    rival(move || rng.fill_bytes(black_box(&mut buffer)))
}

fn seed_and_draw<R: Rng + SeedableRng<Seed = [u8; 32]>>() -> Rival {
    rival(|| _ = black_box(R::from_seed(black_box([1; 32])).next_u64()))
}

fn generators<Ours, Upstream>(name: &str)
where
    Ours: Rng + SeedableRng<Seed = [u8; 32]> + 'static,
    Upstream: Rng + SeedableRng<Seed = [u8; 32]> + 'static,
{
    let rivals = [next_u64::<Ours>(), next_u64::<Upstream>()];
    compare(&format!("{name}, next_u64"), rivals);
    for len in [32, 1024, 16384] {
        let rivals = [fill_bytes::<Ours>(len), fill_bytes::<Upstream>(len)];
        compare(&format!("{name}, fill_bytes, {len} B"), rivals);
    }
    let rivals = [seed_and_draw::<Ours>(), seed_and_draw::<Upstream>()];
    compare(&format!("{name}, from_seed and one next_u64"), rivals);
}

fn encrypt<A: AeadInOut + KeyInit + 'static>(len: usize) -> Rival {
    let (cipher, mut buffer) = (A::new(&Default::default()), vec![0; len]);
    rival(move || {
        let (nonce, text) = black_box((Default::default(), buffer.as_mut_slice()));
        black_box(cipher.encrypt_inout_detached(&nonce, &[0; 13], text.into())).unwrap();
    })
}

fn apply_keystream<S: KeyIvInit + StreamCipher>(len: usize) -> Rival {
    let mut buffer = vec![0; len];
    rival(move || {
        S::new(&black_box(Default::default()), &Default::default())
            .apply_keystream(black_box(&mut buffer));
    })
}

fn main() {
    println!("Back end: {}\n", chasse::Backend::detect().name());
    println!("| Call | chasse-compat, ns | Replaced crate, ns | Speed |\n|---|--:|--:|--:|");
    generators::<ours::rand_chacha::ChaCha8Rng, rand_chacha::ChaCha8Rng>("ChaCha8Rng");
    generators::<ours::rand_chacha::ChaCha12Rng, rand_chacha::ChaCha12Rng>("ChaCha12Rng");
    generators::<ours::rand_chacha::ChaCha20Rng, rand_chacha::ChaCha20Rng>("ChaCha20Rng");
    for len in [64, 1420, 16384] {
        let rivals = [
            encrypt::<ours::chacha20poly1305::ChaCha20Poly1305>(len),
            encrypt::<chacha20poly1305::ChaCha20Poly1305>(len),
        ];
        compare(&format!("ChaCha20Poly1305, encrypt, {len} B"), rivals);
        let rivals = [
            apply_keystream::<ours::chacha20::ChaCha20>(len),
            apply_keystream::<chacha20::ChaCha20>(len),
        ];
        compare(
            &format!("ChaCha20, new and apply_keystream, {len} B"),
            rivals,
        );
    }
}
