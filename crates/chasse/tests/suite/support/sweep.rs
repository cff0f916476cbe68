//! The lengths that the tests sweep, and the thinning of sweeps for emulators.

use std::io::Write;
use std::sync::{LazyLock, Mutex};

/// One case in this many is run.
pub static THINNING: LazyLock<usize> = LazyLock::new(|| {
    let Ok(value) = std::env::var("CHASSE_THIN") else {
        return 1;
    };
    let step: usize = value.parse().expect("CHASSE_THIN must be a number");
    assert!(
        step % 2 == 1,
        "an even CHASSE_THIN would miss every odd length"
    );
    if step > 1 {
        announce(&format!(
            "CHASSE_THIN={step}: sweeps run one case in {step}"
        ));
    }
    step
});

/// Held while a test chooses among `avx512ifma`'s loops, since the choice is the whole process's.
pub static TUNING: Mutex<()> = Mutex::new(());

/// Prints past the harness's capture, so that a passing run shows it too.
pub fn announce(note: &str) {
    let line = format!("\nnote: {note}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

pub fn thin<T>(cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    cases.into_iter().step_by(*THINNING)
}

/// Every length to 2,200, then those around each multiple of 512 to 20 KiB. They ascend, so the
/// first failure is the smallest. A kernel's first pass may give up a block to the one-time key,
/// which shifts its boundaries by 64.
pub fn lengths() -> impl Iterator<Item = usize> {
    let offsets = [-65, -64, -63, -16, -1, 0, 1, 17, 64, 129, 255];
    let around = move |centre: usize| offsets.map(|offset| centre.wrapping_add_signed(offset));
    thin((0..=2200).chain((2560..=20 * 1024).step_by(512).flat_map(around)))
}

/// A few lengths from each of the short, tail and bulk paths, for tests that sweep something else.
pub const PATH_LENGTHS: [usize; 16] = [
    0, 1, 16, 63, 64, 65, 192, 256, 321, 448, 513, 960, 1024, 1420, 2113, 6200,
];

/// Every pair of an item of `outer` and an item of `inner`, thinned.
pub fn pairs<A: Clone, B>(
    outer: impl IntoIterator<Item = A>,
    inner: impl IntoIterator<Item = B> + Clone,
) -> impl Iterator<Item = (A, B)> {
    let row = move |a: A| inner.clone().into_iter().map(move |b| (a.clone(), b));
    thin(outer.into_iter().flat_map(row))
}
