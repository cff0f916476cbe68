//! ChaCha20 against AES with and without hardware: the experiments of Aboytes, Krasnov and Langley.

use anyhow::Result;
use chasse::Backend;

use super::Suite;
use super::claims::{Claims, Test::*};
use crate::cipher::Algorithm::{self, Aes128Gcm, Aes256Ctr, Aes256Gcm, ChaCha20, ChaCha20Poly1305};
use crate::contestants::{Entry, Limit, ours, peer, peers};
use crate::driver::Flow;
use crate::load::{KIB, Load};
use crate::output::figure;
use crate::race::Operation::{Open, Seal};
use crate::results::{Report, Role, Row, Sheet};
use crate::session::Session;

pub const SUITE: Suite = Suite {
    name: "aes",
    about: "chasse against AES-CTR and AES-GCM, with and without AES hardware",
    run,
};

const MASKED: &str = "OpenSSL without AES-NI";
const CHASSE: &str = "ChaCha20-Poly1305, chasse";
const CHASSE_AVX2: &str = "ChaCha20-Poly1305, chasse avx2";
const OPENSSL_AVX2: &str = "ChaCha20-Poly1305, OpenSSL on AVX2";
const FRESH: &str = ", fresh key";

/// Each library's bare cipher, and the AEAD that is built on it.
const PAIRS: [(&str, Algorithm, Algorithm); 6] = [
    ("chasse", ChaCha20, ChaCha20Poly1305),
    ("OpenSSL", ChaCha20, ChaCha20Poly1305),
    ("LibTomCrypt", ChaCha20, ChaCha20Poly1305),
    ("OpenSSL", Aes256Ctr, Aes256Gcm),
    (MASKED, Aes256Ctr, Aes256Gcm),
    ("LibTomCrypt", Aes256Ctr, Aes256Gcm),
];

fn name(algorithm: Algorithm, library: &str) -> String {
    format!("{}, {library}", algorithm.name())
}

fn run(session: &mut Session) -> Result<()> {
    let backend = session.backend();
    let entry = |algorithm, library| {
        let entry = match library {
            "chasse" => ours(algorithm, backend),
            MASKED => peer("OpenSSL", algorithm, Limit::NoAesHardware).named(MASKED),
            _ => peer(library, algorithm, Limit::None),
        };
        entry.with_algorithm()
    };
    let aside = |algorithm, library| entry(algorithm, library).in_role(Role::Aside);
    let chasse = || vec![entry(ChaCha20Poly1305, "chasse")];
    let on_avx2 = Backend::from_name("avx2").map(|avx2| {
        ours(ChaCha20Poly1305, avx2)
            .named(CHASSE_AVX2)
            .in_role(Role::Aside)
    });
    let sweep = session.sizes(
        (0..4 * KIB)
            .step_by(16)
            .chain((4 * KIB..=16 * KIB).step_by(KIB)),
    );

    let gcm: Vec<_> = [Aes128Gcm, Aes256Gcm]
        .into_iter()
        .flat_map(|gcm| peers(gcm, Limit::None))
        .map(Entry::with_algorithm)
        .collect();
    let hardware = [chasse(), gcm.clone()].concat();
    session.race(
        "hardware",
        "seal, against AES-GCM in hardware",
        Seal,
        &sweep,
        &hardware,
    )?;
    session.race(
        "hardware-open",
        "open, against AES-GCM in hardware",
        Open,
        &sweep,
        &hardware,
    )?;
    session.race(
        "hardware-latency",
        "seal latency, against AES-GCM in hardware",
        Seal.with_flow(Flow::Chained),
        &sweep,
        &hardware,
    )?;

    let mut software = chasse();
    let portable = ours(ChaCha20Poly1305, Backend::portable()).named("chasse portable");
    software.extend([
        portable.with_algorithm(),
        aside(ChaCha20Poly1305, "LibTomCrypt"),
    ]);
    software.extend(
        [MASKED, "LibTomCrypt"]
            .into_iter()
            .flat_map(|library| [entry(Aes128Gcm, library), entry(Aes256Gcm, library)]),
    );
    session.race(
        "software",
        "seal, against AES-GCM in software",
        Seal,
        &sweep,
        &software,
    )?;

    let mut bare = vec![entry(ChaCha20, "chasse"), aside(ChaCha20, "LibTomCrypt")];
    bare.extend(
        ["OpenSSL", MASKED, "LibTomCrypt", "textbook"].map(|library| entry(Aes256Ctr, library)),
    );
    session.race("bare", "ChaCha20 against AES-256-CTR", Seal, &sweep, &bare)?;

    let pairs: Vec<_> = PAIRS
        .iter()
        .flat_map(|&(library, cipher, aead)| [aside(cipher, library), aside(aead, library)])
        .collect();
    session.race(
        "authentication",
        "each cipher alone and as an AEAD",
        Seal,
        &session.sizes([64, KIB, 4 * KIB, 16 * KIB]),
        &pairs,
    )?;

    let keyed = [chasse(), gcm, vec![entry(Aes128Gcm, MASKED)]].concat();
    let keyed: Vec<_> = keyed
        .into_iter()
        .map(|entry| entry.in_role(Role::Aside))
        .collect();
    let fresh: Vec<_> = keyed
        .iter()
        .map(|entry| entry.clone().named(format!("{}{FRESH}", entry.name)))
        .collect();
    let groups = [
        (Seal.into(), &keyed[..]),
        (Seal.with_flow(Flow::FreshKeys), &fresh[..]),
    ];
    session.mixed_race(
        "fresh-key",
        "seal under a kept key and a fresh one",
        &session.sizes([64]),
        &groups,
    )?;

    let mut krasnov = chasse();
    if let Some(on_avx2) = on_avx2 {
        krasnov.extend([
            on_avx2,
            peer("OpenSSL", ChaCha20Poly1305, Limit::Avx2)
                .named(OPENSSL_AVX2)
                .in_role(Role::Aside),
        ]);
    }
    krasnov.extend([entry(Aes128Gcm, "OpenSSL"), entry(Aes256Gcm, "OpenSSL")]);
    let sizes = session.sizes((64..1536).step_by(64).chain((1536..=16 * KIB).step_by(512)));
    session.race(
        "krasnov",
        "seal, against OpenSSL's ciphers",
        Seal,
        &sizes,
        &krasnov,
    )?;

    let report = &session.report;
    for sheet in [
        crossovers(report),
        authentication_cost(report),
        key_cost(report),
        claims(report, backend),
    ] {
        session.add_sheet(sheet);
    }
    Ok(())
}

/// chasse's speed over that of the fastest contestant whose name starts with `rival`.
fn lead_over(row: &Row, rival: &str) -> Option<f32> {
    let rivals = row.cells.iter().filter(|cell| cell.name.starts_with(rival));
    Some(
        rivals
            .map(|cell| cell.fastest_tenth.ns.value)
            .reduce(f32::min)?
            / row.ns(CHASSE)?,
    )
}

/// Says who wins where, given chasse's lead at each size in ascending order.
fn crossover(leads: &[(&str, f32)]) -> String {
    let wins = leads.iter().filter(|(_, lead)| *lead > 1.0).count();
    match leads.iter().rposition(|(_, lead)| *lead > 1.0) {
        None => "AES-GCM is faster at every size".into(),
        Some(_) if wins == leads.len() => "chasse is faster at every size".into(),
        Some(last) if last + 1 == leads.len() => {
            format!("none: chasse is faster at {wins} of {} sizes", leads.len())
        }
        Some(last) => format!(
            "AES-GCM is faster from {}; chasse at {wins} of the {} sizes below",
            leads[last + 1].0,
            last + 1
        ),
    }
}

fn crossovers(report: &Report) -> Sheet {
    let header = [
        "Work",
        "Fastest library's",
        "Crossover",
        "chasse ÷ AES at 64 B",
        "1 KiB",
        "16 KiB",
    ];
    let mut sheet = Sheet::new("crossover", "Where AES-GCM is faster", header);
    for table in ["hardware", "hardware-open", "hardware-latency", "software"]
        .into_iter()
        .filter_map(|id| report.table(id))
    {
        for rival in [Aes128Gcm.name(), Aes256Gcm.name()] {
            let mut rows: Vec<_> = table.rows.iter().collect();
            rows.sort_by_key(|row| row.size);
            let leads: Vec<_> = rows
                .iter()
                .filter_map(|row| Some((&*row.label, lead_over(row, rival)?)))
                .collect();
            let at = |size| {
                report
                    .row(&table.id, Load::Size(size))
                    .and_then(|row| lead_over(row, rival))
            };
            let samples = [64, KIB, 16 * KIB]
                .map(|size| at(size).map_or("–".into(), |lead| format!("{lead:.2}")));
            if !leads.is_empty() {
                sheet.push(
                    [table.title.clone(), rival.into(), crossover(&leads)]
                        .into_iter()
                        .chain(samples),
                );
            }
        }
    }
    sheet
}

/// The percentage of time that the AEAD takes beyond its bare cipher.
fn authentication_adds(
    row: &Row,
    (library, cipher, aead): (&str, Algorithm, Algorithm),
) -> Option<f32> {
    Some(100.0 * (row.ns(&name(aead, library))? / row.ns(&name(cipher, library))? - 1.0))
}

fn authentication_cost(report: &Report) -> Sheet {
    let rows = report
        .table("authentication")
        .map_or(Vec::new(), |table| table.extract());
    let header = ["Time added to the bare cipher"]
        .into_iter()
        .chain(rows.iter().map(|row| &*row.label));
    let mut sheet = Sheet::new("authentication-cost", "What authentication adds", header);
    for pair in PAIRS {
        let cells: Option<Vec<_>> = rows
            .iter()
            .map(|row| Some(format!("{:+.0}%", authentication_adds(row, pair)?)))
            .collect();
        if let Some(cells) = cells.filter(|cells| !cells.is_empty()) {
            sheet.push([name(pair.2, pair.0)].into_iter().chain(cells));
        }
    }
    sheet
}

fn key_cost(report: &Report) -> Sheet {
    let mut sheet = Sheet::new(
        "key-cost",
        "What a fresh key costs, in ns",
        ["Seal, in ns", "Size", "Kept key", "Fresh key", "Difference"],
    );
    for row in report
        .table("fresh-key")
        .map_or(Vec::new(), |table| table.extract())
    {
        for cell in &row.cells {
            if let Some(fresh) = row.ns(&format!("{}{FRESH}", cell.name)) {
                let kept = cell.fastest_tenth.ns.value;
                sheet.push([
                    cell.name.clone(),
                    row.label.clone(),
                    figure(kept),
                    figure(fresh),
                    format!("{:+.0}", fresh - kept),
                ]);
            }
        }
    }
    sheet
}

fn claims(report: &Report, backend: Backend) -> Sheet {
    let tomcrypt = |algorithm| name(algorithm, "LibTomCrypt");
    let in_tomcrypt =
        |first, second| report.speedup("authentication", 4096, &tomcrypt(first), &tomcrypt(second));
    let adds = |pair| authentication_adds(report.row("authentication", Load::Size(4096))?, pair);
    let textbook = report.speedup(
        "bare",
        4096,
        &tomcrypt(Aes256Ctr),
        &name(Aes256Ctr, "textbook"),
    );

    let mut claims = Claims::by("Aboytes");
    claims.add(
        "LibTomCrypt's ChaCha20 beats its AES-256-CTR at 4 KiB",
        "1.88×",
        in_tomcrypt(ChaCha20, Aes256Ctr),
        "×",
        AtLeast(1.0),
    );
    claims.add(
        "Its ChaCha20-Poly1305 beats its AES-256-GCM",
        "1.47×",
        in_tomcrypt(ChaCha20Poly1305, Aes256Gcm),
        "×",
        AtLeast(1.0),
    );
    claims.add(
        "Authentication adds little to its ChaCha20",
        "40%",
        adds(("LibTomCrypt", ChaCha20, ChaCha20Poly1305)),
        "%",
        AtMost(50.0),
    );
    claims.add(
        "Authentication adds little to its AES",
        "9%",
        adds(("LibTomCrypt", Aes256Ctr, Aes256Gcm)),
        "%",
        AtMost(50.0),
    );
    claims.add(
        "Its T-table AES is far faster than a textbook one",
        "far faster",
        textbook,
        "×",
        AtLeast(2.0),
    );

    claims.source = "Krasnov";
    let rows = report.table("krasnov").map_or(&[][..], |table| &table.rows);
    let leads: Vec<_> = rows
        .iter()
        .filter_map(|row| Some(row.ns(OPENSSL_AVX2)? / row.ns(CHASSE_AVX2)?))
        .collect();
    let mean_lead = (!leads.is_empty()).then(|| leads.iter().sum::<f32>() / leads.len() as f32);
    let short = rows.iter().filter(|row| row.mean_bytes <= 320.0);
    let over_gcm = short
        .filter_map(|row| Some(row.ns(&name(Aes128Gcm, "OpenSSL"))? / row.ns(CHASSE_AVX2)?))
        .reduce(f32::min);
    let cycles = |contestant| report.cycles_per_byte("krasnov", 16 * KIB, contestant);
    claims.add(
        "A fused AVX2 seal takes under 2 cycles per byte (here 16 KiB)",
        "under 2",
        cycles(CHASSE_AVX2),
        " cycles/B",
        AtMost(2.0),
    );
    claims.add(
        "It beats OpenSSL's on average, from 64 B to 16 KiB",
        "1.07×",
        mean_lead,
        "×",
        AtLeast(1.0),
    );
    claims.add(
        "It beats AES-GCM up to 320 B (here the worst size, against OpenSSL's AES-128-GCM)",
        "ahead",
        over_gcm,
        "×",
        AtLeast(1.0),
    );
    let on_avx512 = cycles(CHASSE).filter(|_| backend.name().starts_with("avx512"));
    claims.add(
        "AVX-512 will take under 1 cycle per byte",
        "foreseen",
        on_avx512,
        " cycles/B",
        AtMost(1.0),
    );

    claims.source = "Langley";
    let lead = |table| lead_over(report.row(table, Load::Size(KIB))?, Aes128Gcm.name());
    let slowdown = |contestant: &str| {
        report.speedup("fresh-key", 64, contestant, &format!("{contestant}{FRESH}"))
    };
    claims.add(
        "It beats AES-128-GCM without AES-NI at 1 KiB",
        "3.2×",
        lead("software"),
        "×",
        AtLeast(1.0),
    );
    claims.add(
        "It beats AES-128-GCM with AES-NI at 1 KiB (he expected 0.38×)",
        "1.35×",
        lead("hardware"),
        "×",
        AtLeast(1.0),
    );
    claims.add(
        "A new key costs ChaCha nothing (time for 64 B, over a kept key's)",
        "nothing",
        slowdown(CHASSE),
        "×",
        AtMost(1.1),
    );
    claims.add(
        "A new key does cost AES-GCM (the same, for ring's AES-128-GCM)",
        "a cost",
        slowdown(&name(Aes128Gcm, "ring")),
        "×",
        AtLeast(1.1),
    );
    claims.sheet
}

#[test]
fn the_crossover_is_the_size_from_which_aes_always_wins() {
    let verdict = |leads: [f32; 4]| {
        crossover(
            &["1 B", "2 B", "3 B", "4 B"]
                .into_iter()
                .zip(leads)
                .collect::<Vec<_>>(),
        )
    };
    assert_eq!(
        verdict([1.2, 0.9, 1.1, 0.5]),
        "AES-GCM is faster from 4 B; chasse at 2 of the 3 sizes below"
    );
    assert_eq!(verdict([0.9; 4]), "AES-GCM is faster at every size");
    assert_eq!(verdict([1.1; 4]), "chasse is faster at every size");
    assert_eq!(
        verdict([0.9, 0.9, 0.9, 1.1]),
        "none: chasse is faster at 1 of 4 sizes"
    );
}
