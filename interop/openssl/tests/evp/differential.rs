//! Seeded random sequences. `CHASSE_SEQUENCES` sets how many each family gets.

use std::{env, panic};

use interop_openssl::{Family, library};

fn run(family: Family) {
    let count = env::var("CHASSE_SEQUENCES").map_or(2000, |count| count.parse().expect("a number"));
    for seed in 0..count {
        let mut script = [0; 400];
        fastrand::Rng::with_seed(seed).fill(&mut script);
        let outcome = panic::catch_unwind(|| family.run(&script));
        assert!(
            outcome.is_ok(),
            "{family:?} fails with seed {seed} on {}",
            library().version()
        );
    }
}

#[test]
fn aead_messages() {
    run(Family::Aead);
}

#[test]
fn tls12_records() {
    run(Family::Tls12);
}

#[test]
fn bare_stream() {
    run(Family::Stream);
}

#[test]
fn bare_mac() {
    run(Family::Mac);
}

#[test]
fn calls_in_any_order() {
    run(Family::Disorder);
}
