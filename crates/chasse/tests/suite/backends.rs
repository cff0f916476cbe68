//! Detection offers the back ends that this CPU can run, and no others.

use crate::support::sweep::announce;
use chasse::{Backend, ChaCha20Poly1305};

const FASTEST_FIRST: [&str; 8] = [
    "avx512ifma",
    "avx512vl",
    "avx2",
    "ssse3",
    "sse2",
    "neon",
    "simd128",
    "portable",
];

fn available() -> Vec<&'static str> {
    Backend::available().map(|backend| backend.name()).collect()
}

/// An emulator can lose an extension silently, and the other tests would pass without it.
#[test]
fn the_list_is_the_expected_one() {
    let found = available();
    announce(&format!("back ends under test: {}", found.join(", ")));
    let ordered: Vec<_> = FASTEST_FIRST
        .into_iter()
        .filter(|name| found.contains(name))
        .collect();
    assert_eq!(found, ordered);
    assert_eq!(found.last(), Some(&"portable"));
    if let Ok(names) = std::env::var("CHASSE_EXPECT_BACKENDS") {
        let expected: Vec<_> = names
            .split([',', ' '])
            .filter(|name| !name.is_empty())
            .collect();
        assert_eq!(found, expected, "CHASSE_EXPECT_BACKENDS names others");
    }
}

#[test]
fn the_fastest_is_the_default() {
    assert_eq!(Backend::available().next(), Some(Backend::detect()));
    assert_eq!(ChaCha20Poly1305::new(&[0; 32]).backend(), Backend::detect());
    assert_eq!(Backend::portable().name(), "portable");
}

#[test]
fn a_name_finds_only_a_back_end_that_can_run() {
    for name in FASTEST_FIRST.into_iter().chain(["", "avx", "avx3"]) {
        let found = Backend::from_name(name).map(|backend| backend.to_string());
        assert_eq!(
            found.as_deref(),
            available().contains(&name).then_some(name)
        );
    }
}
