//! What wider vectors buy: the experiments of Goll and Gueron, and of Aboytes.

use anyhow::Result;
use chasse::Backend;

use super::claims::{self, FASTER, Test::*};
use super::instructions;
use crate::cipher::Algorithm::{ChaCha20, ChaCha20Poly1305};
use crate::contestants::{Limit, ours, peer};
use crate::driver::{Flow, OPEN, SEAL};
use crate::results::{Report, Sheet};
use crate::session::{Session, Suite};

pub const SUITE: Suite = Suite {
    name: "widths",
    about: "chasse's back ends against each other and LibTomCrypt, and instruction counts",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    let (loads, chained) = (
        session.sizes((0..=4096).step_by(16)),
        SEAL.with(Flow::Chained),
    );
    for (id, subject, work, algorithm) in [
        ("chacha20", "ChaCha20", SEAL, ChaCha20),
        ("chacha20-latency", "ChaCha20 latency", chained, ChaCha20),
        ("seal", "seal", SEAL, ChaCha20Poly1305),
        ("open", "open", OPEN, ChaCha20Poly1305),
    ] {
        let on = |backend| ours(algorithm, backend).named(format!("chasse {backend}"));
        let mut entries: Vec<_> = Backend::available().map(on).collect();
        entries.push(peer("LibTomCrypt", algorithm, Limit::None));
        session.race(
            id,
            &format!("{subject}, every back end"),
            work,
            &loads,
            &entries,
        )?;
    }
    instructions::run(session)?;
    session.add_sheet(claims(&session.report));
    Ok(())
}

#[rustfmt::skip]
fn claims(report: &Report) -> Sheet {
    let (bits32, bits128, bits256) = ("chasse portable", "chasse ssse3", "chasse avx2");
    let speedup = |size, first, second| report.speedup("chacha20", size, first, second);
    claims::sheet(&[
        ("Goll and Gueron", &[
            ("ChaCha20 on AVX2 needs no more cycles at 4 KiB", "1.43 cycles/B",
                report.cycles_per_byte("chacha20", 4096, bits256), AtMost(1.43, " cycles/B")),
            ("256-bit vectors are about twice as fast as 128-bit ones at 4 KiB", "about 2×",
                speedup(4096, bits256, bits128), AtLeast(1.7, "×")),
            ("They gain nothing under 128 B (here 64 B)", "no gain",
                speedup(64, bits256, bits128), AtMost(1.1, "×")),
        ]),
        ("Aboytes", &[
            ("128-bit vectors beat scalar code at 4 KiB", "1.35×",
                speedup(4096, bits128, bits32), FASTER),
            ("256-bit vectors beat scalar code at 4 KiB", "1.87×",
                speedup(4096, bits256, bits32), FASTER),
            ("256-bit vectors lose to scalar code on short messages (here 64 B)", "slower",
                speedup(64, bits256, bits32), AtMost(1.0, "×")),
        ]),
    ])
}
