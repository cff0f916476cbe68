//! What wider vectors buy: the experiments of Goll and Gueron, and of Aboytes.

use anyhow::Result;
use chasse::Backend;

use super::claims::{Claims, Test::*};
use super::{Suite, instructions};
use crate::cipher::Algorithm::{self, ChaCha20, ChaCha20Poly1305};
use crate::contestants::{Entry, Limit, ours, peer};
use crate::driver::Flow;
use crate::race::Operation;
use crate::results::{Report, Sheet};
use crate::session::Session;

pub const SUITE: Suite = Suite {
    name: "widths",
    about: "chasse's back ends against each other and LibTomCrypt, and instruction counts",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    let loads = session.sizes((0..=4096).step_by(16));
    let tables = [
        ("chacha20", "ChaCha20", Operation::Seal.into(), ChaCha20),
        (
            "chacha20-latency",
            "ChaCha20 latency",
            Operation::Seal.with_flow(Flow::Chained),
            ChaCha20,
        ),
        ("seal", "seal", Operation::Seal.into(), ChaCha20Poly1305),
        ("open", "open", Operation::Open.into(), ChaCha20Poly1305),
    ];
    for (id, subject, work, algorithm) in tables {
        session.race(
            id,
            &format!("{subject}, every back end"),
            work,
            &loads,
            &field(algorithm),
        )?;
    }
    instructions::run(session)?;
    session.add_sheet(claims(&session.report));
    Ok(())
}

fn field(algorithm: Algorithm) -> Vec<Entry> {
    let backends = Backend::available()
        .map(|backend| ours(algorithm, backend).named(format!("chasse {backend}")));
    backends
        .chain([peer("LibTomCrypt", algorithm, Limit::None)])
        .collect()
}

fn claims(report: &Report) -> Sheet {
    let (bits32, bits128, bits256) = ("chasse portable", "chasse ssse3", "chasse avx2");
    let speedup = |size, first, second| report.speedup("chacha20", size, first, second);
    let cycles = report.cycles_per_byte("chacha20", 4096, bits256);

    let mut claims = Claims::by("Goll and Gueron");
    claims.add(
        "ChaCha20 on AVX2 needs no more cycles at 4 KiB",
        "1.43 cycles/B",
        cycles,
        " cycles/B",
        AtMost(1.43),
    );
    claims.add(
        "256-bit vectors are about twice as fast as 128-bit ones at 4 KiB",
        "about 2×",
        speedup(4096, bits256, bits128),
        "×",
        AtLeast(1.7),
    );
    claims.add(
        "They gain nothing under 128 B (here 64 B)",
        "no gain",
        speedup(64, bits256, bits128),
        "×",
        AtMost(1.1),
    );
    claims.source = "Aboytes";
    claims.add(
        "128-bit vectors beat scalar code at 4 KiB",
        "1.35×",
        speedup(4096, bits128, bits32),
        "×",
        AtLeast(1.0),
    );
    claims.add(
        "256-bit vectors beat scalar code at 4 KiB",
        "1.87×",
        speedup(4096, bits256, bits32),
        "×",
        AtLeast(1.0),
    );
    claims.add(
        "256-bit vectors lose to scalar code on short messages (here 64 B)",
        "slower",
        speedup(64, bits256, bits32),
        "×",
        AtMost(1.0),
    );
    claims.sheet
}
