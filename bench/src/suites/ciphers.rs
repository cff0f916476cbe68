//! ChaCha20 among other ciphers, from 100 B to 1 GB: the experiment of Salih and Nasser.

use anyhow::Result;

use super::claims::{self, FASTER, Test::*};
use crate::cipher::Algorithm::{self, *};
use crate::contestants::{Limit, ours, peer};
use crate::driver::{OPEN, SEAL};
use crate::load::Load;
use crate::results::{Report, Sheet, figure};
use crate::session::{Session, Suite};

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
    let sizes = [100, 10_000, MB, 100 * MB, 1000 * MB].into_iter();
    let loads = session.sizes(sizes.filter(|&size| !session.options.quick || size <= 100 * MB));
    let chasse = [ChaCha20, ChaCha20Poly1305, XChaCha20Poly1305];
    let chasse = chasse.map(|algorithm| ours(algorithm, session.backend()));
    // A ratio to the fastest of such different ciphers would mean little.
    let others = OTHERS.map(|(cipher, library, _)| peer(library, cipher, Limit::None).aside());
    let entries = chasse.into_iter().chain(others);
    let entries: Vec<_> = entries.map(|entry| entry.with_algorithm()).collect();
    session.race("encrypt", "encrypt", SEAL, &loads, &entries)?;
    session.race("decrypt", "decrypt", OPEN, &loads, &entries)?;

    let header = ["GiB/s at 1 MB", "Published", "Measured"];
    let mut sheet = Sheet::new("published", "Encrypting 1 MB, in GiB/s", header);
    for (algorithm, ..) in OTHERS {
        let (name, published) = about(algorithm);
        if let Some(measured) = gib_per_s(&session.report, "encrypt", MB, algorithm) {
            sheet.push(&name, [format!("{published:.2}"), figure(measured)]);
        }
    }
    session.add_sheet(sheet);
    session.add_sheet(claims(&session.report));
    Ok(())
}

/// The contestant's name and the published speed, for one of `OTHERS`.
fn about(algorithm: Algorithm) -> (String, f32) {
    let other = OTHERS.iter().find(|other| other.0 == algorithm);
    let (_, library, published) = other.expect("it is listed");
    (format!("{}, {library}", algorithm.name()), *published)
}

fn gib_per_s(report: &Report, table: &str, size: usize, algorithm: Algorithm) -> Option<f32> {
    let ns = report.ns(table, Load::Size(size), &about(algorithm).0)?;
    Some(size as f32 / ns * 1e9 / (1 << 30) as f32)
}

fn claims(report: &Report) -> Sheet {
    let speed = |table, size, algorithm| gib_per_s(report, table, size, algorithm);
    let encrypting = |algorithm| speed("encrypt", MB, algorithm);
    let over = |first: Option<f32>, second: Option<f32>| Some(first? / second?);
    let orders = [
        (Aes256Gcm, ChaCha20Poly1305),
        (Aes256Ctr, ChaCha20),
        (ChaCha20, Aes256Cbc),
        (XChaCha20, Rabbit),
        (Rabbit, Salsa20),
        (Salsa20, Ascon128),
        (Ascon128, Camellia256Cbc),
    ];
    let orders = orders.map(|(faster, slower)| {
        let claim = format!("{} beats {} at 1 MB", faster.name(), slower.name());
        let then = format!("{:.2}×", about(faster).1 / about(slower).1);
        (claim, then, over(encrypting(faster), encrypting(slower)))
    });
    let orders = orders.each_ref().map(|it| (&*it.0, &*it.1, it.2, FASTER));
    #[rustfmt::skip]
    let others = [
        ("AES-256-CBC decrypts much faster than it encrypts", "3.91×",
            over(speed("decrypt", MB, Aes256Cbc), encrypting(Aes256Cbc)), AtLeast(2.0, "×")),
        ("Overhead decides at 100 B (OpenSSL's ChaCha20: speed at 1 MB over that at 100 B)",
            "it decides", over(encrypting(ChaCha20), speed("encrypt", 100, ChaCha20)), AtLeast(2.0, "×")),
    ];
    claims::sheet(&[("Salih and Nasser", &[&orders[..], &others].concat())])
}
