//! chasse against the other libraries, one message at a time.

use anyhow::Result;

use super::Suite;
use crate::cipher::Algorithm::{
    ChaCha20, ChaCha20Poly1305, Poly1305, XChaCha20, XChaCha20Poly1305,
};
use crate::driver::Flow;
use crate::load::{KIB, Load, MIB};
use crate::race::Operation;
use crate::session::Session;

pub const SUITE: Suite = Suite {
    name: "peers",
    about: "chasse against other libraries, from 16 bytes to 1 MiB",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    let sizes = [16, 64, 256, 576, KIB, 1420, 4 * KIB, 16 * KIB, MIB];
    let loads = session.loads(
        Load::sizes(sizes)
            .into_iter()
            .chain([Load::Imix, Load::TlsRecords]),
    );

    for tier in session.tiers(&["avx2", "ssse3", "portable"]) {
        for (operation, verb) in Operation::SEAL_AND_OPEN {
            session.race(
                &tier.id(verb),
                &tier.race_title(verb),
                operation,
                &loads,
                &tier.field(ChaCha20Poly1305),
            )?;
        }
    }

    let tier = session.tier();
    let variations = [
        (
            "seal-latency",
            "seal latency",
            Operation::Seal.with_flow(Flow::Chained),
            ChaCha20Poly1305,
        ),
        (
            "open-latency",
            "open latency",
            Operation::Open.with_flow(Flow::Chained),
            ChaCha20Poly1305,
        ),
        (
            "fresh-key",
            "seal under a fresh key",
            Operation::Seal.with_flow(Flow::FreshKeys),
            ChaCha20Poly1305,
        ),
        (
            "xchacha-seal",
            "XChaCha20-Poly1305 seal",
            Operation::Seal.into(),
            XChaCha20Poly1305,
        ),
        (
            "xchacha-open",
            "XChaCha20-Poly1305 open",
            Operation::Open.into(),
            XChaCha20Poly1305,
        ),
        ("xchacha20", "XChaCha20", Operation::Seal.into(), XChaCha20),
    ];
    for (id, subject, work, algorithm) in variations {
        session.race(
            id,
            &tier.race_title(subject),
            work,
            &loads,
            &tier.field(algorithm),
        )?;
    }

    for tier in session.tiers(&["avx2"]) {
        for algorithm in [ChaCha20, Poly1305] {
            let (id, title) = (
                tier.id(&algorithm.name().to_lowercase()),
                tier.race_title(algorithm.name()),
            );
            session.race(&id, &title, Operation::Seal, &loads, &tier.field(algorithm))?;
        }
    }
    Ok(())
}
