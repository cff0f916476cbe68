//! ChaCha20 among other ciphers, from 100 B to 1 GB: the experiment of Salih and Nasser.

use anyhow::Result;

use super::Suite;
use super::claims::{Claims, Test::*};
use crate::cipher::Algorithm::{self, *};
use crate::contestants::{Limit, ours, peer};
use crate::load::Load;
use crate::output::figure;
use crate::race::Operation;
use crate::results::{Report, Role, Sheet};
use crate::session::Session;

pub const SUITE: Suite = Suite {
    name: "ciphers",
    about: "chasse against Salsa20, Rabbit, AES, Camellia and Ascon, from 100 B to 1 GB",
    run,
};

const MB: usize = 1_000_000;

/// Each cipher, its library, and the published GiB/s for encrypting 1 MB.
const OTHERS: [(Algorithm, &str, f32); 10] = [
    (ChaCha20, "OpenSSL", 3.09),
    (ChaCha20Poly1305, "OpenSSL", 2.17),
    (Aes256Gcm, "OpenSSL", 3.97),
    (Aes256Ctr, "OpenSSL", 3.96),
    (Aes256Cbc, "OpenSSL", 1.01),
    (Camellia256Cbc, "OpenSSL", 0.17),
    (XChaCha20, "RustCrypto", 2.35),
    (Rabbit, "RustCrypto", 0.83),
    (Salsa20, "RustCrypto", 0.63),
    (Ascon128, "RustCrypto", 0.30),
];

fn run(session: &mut Session) -> Result<()> {
    let sizes = [100, 10_000, MB, 100 * MB, 1000 * MB];
    let loads = session.sizes(
        sizes
            .into_iter()
            .filter(|&size| !session.options.quick || size <= 100 * MB),
    );
    let chasse = [ChaCha20, ChaCha20Poly1305, XChaCha20Poly1305]
        .map(|algorithm| ours(algorithm, session.backend()));
    // A ratio to the fastest of such different ciphers would mean little.
    let others = OTHERS
        .map(|(algorithm, library, _)| peer(library, algorithm, Limit::None).in_role(Role::Aside));
    let entries: Vec<_> = chasse
        .into_iter()
        .chain(others)
        .map(|entry| entry.with_algorithm())
        .collect();
    session.race("encrypt", "encrypt", Operation::Seal, &loads, &entries)?;
    session.race("decrypt", "decrypt", Operation::Open, &loads, &entries)?;

    for sheet in [then_and_now(&session.report), claims(&session.report)] {
        session.add_sheet(sheet);
    }
    Ok(())
}

/// The speed of one of `OTHERS`.
fn gib_per_s(report: &Report, table: &str, size: usize, algorithm: Algorithm) -> Option<f32> {
    let (_, library, _) = OTHERS.iter().find(|other| other.0 == algorithm)?;
    let ns = report.ns(
        table,
        Load::Size(size),
        &format!("{}, {library}", algorithm.name()),
    )?;
    Some(size as f32 / ns * 1e9 / (1 << 30) as f32)
}

fn then_and_now(report: &Report) -> Sheet {
    let mut sheet = Sheet::new(
        "published",
        "Encrypting 1 MB, in GiB/s",
        ["GiB/s at 1 MB", "Published", "Measured"],
    );
    for (algorithm, library, published) in OTHERS {
        if let Some(measured) = gib_per_s(report, "encrypt", MB, algorithm) {
            sheet.push([
                format!("{}, {library}", algorithm.name()),
                format!("{published:.2}"),
                figure(measured),
            ]);
        }
    }
    sheet
}

fn claims(report: &Report) -> Sheet {
    let encrypting = |algorithm| gib_per_s(report, "encrypt", MB, algorithm);
    let quotient = |first: Option<f32>, second: Option<f32>| Some(first? / second?);
    let published = |algorithm| {
        OTHERS
            .iter()
            .find(|other| other.0 == algorithm)
            .map(|other| other.2)
    };

    let mut claims = Claims::by("Salih and Nasser");
    let orders = [
        (Aes256Gcm, ChaCha20Poly1305),
        (Aes256Ctr, ChaCha20),
        (ChaCha20, Aes256Cbc),
        (XChaCha20, Rabbit),
        (Rabbit, Salsa20),
        (Salsa20, Ascon128),
        (Ascon128, Camellia256Cbc),
    ];
    for (faster, slower) in orders {
        let claim = format!("{} beats {} at 1 MB", faster.name(), slower.name());
        let then = quotient(published(faster), published(slower))
            .map_or(String::new(), |ratio| format!("{ratio:.2}×"));
        claims.add(
            &claim,
            &then,
            quotient(encrypting(faster), encrypting(slower)),
            "×",
            AtLeast(1.0),
        );
    }
    let cbc = quotient(
        gib_per_s(report, "decrypt", MB, Aes256Cbc),
        encrypting(Aes256Cbc),
    );
    claims.add(
        "AES-256-CBC decrypts much faster than it encrypts",
        "3.91×",
        cbc,
        "×",
        AtLeast(2.0),
    );
    let overhead = quotient(
        encrypting(ChaCha20),
        gib_per_s(report, "encrypt", 100, ChaCha20),
    );
    claims.add(
        "Overhead decides at 100 B (OpenSSL's ChaCha20: speed at 1 MB over that at 100 B)",
        "it decides",
        overhead,
        "×",
        AtLeast(2.0),
    );
    claims.sheet
}
