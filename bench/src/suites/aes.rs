//! ChaCha20 against AES with and without hardware: the experiments of Aboytes, Krasnov and Langley.

use anyhow::Result;
use chasse::Backend;

use super::claims::{self, FASTER, Test::*};
use crate::cipher::Algorithm::{self, Aes128Gcm, Aes256Ctr, Aes256Gcm, ChaCha20};
use crate::contestants::{Entry, Limit, ours, peer, peers};
use crate::driver::{Flow, OPEN, SEAL};
use crate::load::{KIB, Load};
use crate::results::{Report, Row, Sheet, figure, quotient};
use crate::session::{Session, Suite};

pub const SUITE: Suite = Suite {
    name: "aes",
    about: "chasse against AES-CTR and AES-GCM, with and without AES hardware",
    run,
};

const AEAD: Algorithm = Algorithm::ChaCha20Poly1305;
const MASKED: &str = "OpenSSL without AES-NI";
const TOMCRYPT: &str = "LibTomCrypt";
const CHASSE: &str = "ChaCha20-Poly1305, chasse";
const CHASSE_AVX2: &str = "ChaCha20-Poly1305, chasse avx2";
const OPENSSL_AVX2: &str = "ChaCha20-Poly1305, OpenSSL on AVX2";
const FRESH: &str = ", fresh key";

/// A library's bare cipher, and the AEAD that is built on it.
type Pair = (&'static str, Algorithm, Algorithm);

const PAIRS: [Pair; 6] = [
    ("chasse", ChaCha20, AEAD),
    ("OpenSSL", ChaCha20, AEAD),
    (TOMCRYPT, ChaCha20, AEAD),
    ("OpenSSL", Aes256Ctr, Aes256Gcm),
    (MASKED, Aes256Ctr, Aes256Gcm),
    (TOMCRYPT, Aes256Ctr, Aes256Gcm),
];

fn name(algorithm: Algorithm, library: &str) -> String {
    format!("{}, {library}", algorithm.name())
}

fn run(session: &mut Session) -> Result<()> {
    let backend = session.backend();
    let entry = |algorithm, library| {
        Entry::with_algorithm(match library {
            "chasse" => ours(algorithm, backend),
            "chasse portable" => ours(algorithm, Backend::portable()).named(library),
            MASKED => peer("OpenSSL", algorithm, Limit::NoAesHardware).named(MASKED),
            _ => peer(library, algorithm, Limit::None),
        })
    };
    let aside = |algorithm, library| entry(algorithm, library).aside();
    let both_gcms = |library| [entry(Aes128Gcm, library), entry(Aes256Gcm, library)];
    let chasse = || vec![entry(AEAD, "chasse")];

    let mut hardware = chasse();
    let gcms = [Aes128Gcm, Aes256Gcm].map(|gcm| peers(gcm, Limit::None));
    hardware.extend(gcms.concat().into_iter().map(Entry::with_algorithm));
    let mut software = chasse();
    software.extend([entry(AEAD, "chasse portable"), aside(AEAD, TOMCRYPT)]);
    software.extend([MASKED, TOMCRYPT].map(both_gcms).concat());
    let mut bare = vec![entry(ChaCha20, "chasse"), aside(ChaCha20, TOMCRYPT)];
    bare.extend(["OpenSSL", MASKED, TOMCRYPT, "textbook"].map(|it| entry(Aes256Ctr, it)));
    let pairs = PAIRS
        .map(|(it, cipher, aead)| [aside(cipher, it), aside(aead, it)])
        .concat();
    let mut krasnov = chasse();
    if let Some(avx2) = Backend::from_name("avx2") {
        krasnov.push(ours(AEAD, avx2).named(CHASSE_AVX2).aside());
        krasnov.push(
            peer("OpenSSL", AEAD, Limit::Avx2)
                .named(OPENSSL_AVX2)
                .aside(),
        );
    }
    krasnov.extend(both_gcms("OpenSSL"));

    let sweep = session.sizes((0..4096).step_by(16).chain((4..=16).map(|it| it * KIB)));
    let his = session.sizes((64..1536).step_by(64).chain((1536..=16 * KIB).step_by(512)));
    let (few, chained) = (
        session.sizes([64, KIB, 4 * KIB, 16 * KIB]),
        SEAL.with(Flow::Chained),
    );
    #[rustfmt::skip]
    let tables = [
        ("hardware", "seal, against AES-GCM in hardware", SEAL, &sweep, &hardware),
        ("hardware-open", "open, against AES-GCM in hardware", OPEN, &sweep, &hardware),
        ("hardware-latency", "seal latency, against AES-GCM in hardware", chained, &sweep, &hardware),
        ("software", "seal, against AES-GCM in software", SEAL, &sweep, &software),
        ("bare", "ChaCha20 against AES-256-CTR", SEAL, &sweep, &bare),
        ("authentication", "each cipher alone and as an AEAD", SEAL, &few, &pairs),
        ("krasnov", "seal, against OpenSSL's ciphers", SEAL, &his, &krasnov),
    ];
    for (id, title, work, loads, entries) in tables {
        session.race(id, title, work, loads, entries)?;
    }

    hardware.push(entry(Aes128Gcm, MASKED));
    let kept: Vec<_> = hardware.into_iter().map(Entry::aside).collect();
    let fresh: Vec<_> = kept
        .iter()
        .map(|it| it.clone().named(it.name.clone() + FRESH))
        .collect();
    let groups = [(SEAL, &kept[..]), (SEAL.with(Flow::FreshKeys), &fresh[..])];
    let title = "seal under a kept key and a fresh one";
    session.mixed_race("fresh-key", title, &session.sizes([64]), &groups)?;

    for sheet in [crossovers, authentication_cost, key_cost] {
        session.add_sheet(sheet(&session.report));
    }
    session.add_sheet(claims(&session.report, backend));
    Ok(())
}

fn rows<'a>(report: &'a Report, table: &str) -> &'a [Row] {
    report.table(table).map_or(&[], |table| &table.rows)
}

/// chasse's speed over that of the fastest contestant whose name starts with `rival`.
fn lead_over(row: &Row, rival: &str) -> Option<f32> {
    let rivals = row.cells.iter().filter(|cell| cell.name.starts_with(rival));
    Some(rivals.map(|cell| cell.ns()).reduce(f32::min)? / row.ns(CHASSE)?)
}

/// Says who wins where, given chasse's lead at each size in ascending order.
fn crossover(leads: &[(&str, f32)]) -> String {
    let (wins, sizes) = (leads.iter().filter(|it| it.1 > 1.0).count(), leads.len());
    match leads.iter().rposition(|it| it.1 > 1.0).map(|last| last + 1) {
        None => "AES-GCM is faster at every size".into(),
        Some(_) if wins == sizes => "chasse is faster at every size".into(),
        Some(end) if end == sizes => format!("none: chasse is faster at {wins} of {sizes} sizes"),
        Some(end) => {
            let from = leads[end].0;
            format!("AES-GCM is faster from {from}; chasse at {wins} of the {end} sizes below")
        }
    }
}

fn crossovers(report: &Report) -> Sheet {
    let header = "Work,Fastest library's,Crossover,chasse ÷ AES at 64 B,1 KiB,16 KiB".split(',');
    let mut sheet = Sheet::new("crossover", "Where AES-GCM is faster", header);
    for table in report
        .tables
        .iter()
        .filter(|it| it.title.contains("AES-GCM in"))
    {
        let mut rows: Vec<_> = table.rows.iter().collect();
        rows.sort_by_key(|row| row.size);
        for rival in [Aes128Gcm.name(), Aes256Gcm.name()] {
            let leads = rows
                .iter()
                .map(|row| Some((&*row.label, lead_over(row, rival)?)));
            let at = |size| lead_over(report.row(&table.id, Load::Size(size))?, rival);
            let [short, medium, long] = [64, KIB, 16 * KIB].map(at).map(quotient);
            if let Some(leads) = leads.collect::<Option<Vec<_>>>() {
                sheet.push(
                    &table.title,
                    [rival.into(), crossover(&leads), short, medium, long],
                );
            }
        }
    }
    sheet
}

/// The percentage of time that the AEAD takes beyond its bare cipher.
fn authentication_adds(row: &Row, (library, cipher, aead): Pair) -> Option<f32> {
    Some(100.0 * (row.ns(&name(aead, library))? / row.ns(&name(cipher, library))? - 1.0))
}

fn authentication_cost(report: &Report) -> Sheet {
    let (rows, corner) = (
        rows(report, "authentication"),
        "Time added to the bare cipher",
    );
    let labels = rows.iter().map(|row| &row.label);
    let mut sheet = Sheet::across(
        "authentication-cost",
        "What authentication adds",
        corner,
        labels,
    );
    for pair in PAIRS.into_iter().filter(|_| !rows.is_empty()) {
        let cell = |row| Some(format!("{:+.0}%", authentication_adds(row, pair)?));
        if let Some(cells) = rows.iter().map(cell).collect::<Option<Vec<_>>>() {
            sheet.push(&name(pair.2, pair.0), cells);
        }
    }
    sheet
}

fn key_cost(report: &Report) -> Sheet {
    let header = ["Seal, in ns", "Size", "Kept key", "Fresh key", "Difference"];
    let mut sheet = Sheet::new("key-cost", "What a fresh key costs, in ns", header);
    for row in rows(report, "fresh-key") {
        for cell in &row.cells {
            if let (kept, Some(fresh)) = (cell.ns(), row.ns(&(cell.name.clone() + FRESH))) {
                let added = format!("{:+.0}", fresh - kept);
                sheet.push(
                    &cell.name,
                    [&row.label, &figure(kept), &figure(fresh), &added],
                );
            }
        }
    }
    sheet
}

fn claims(report: &Report, backend: Backend) -> Sheet {
    let tom = |algorithm| name(algorithm, TOMCRYPT);
    let in_tomcrypt = |a, b| report.speedup("authentication", 4096, &tom(a), &tom(b));
    let adds = |pair| authentication_adds(report.row("authentication", Load::Size(4096))?, pair);
    let textbook = report.speedup("bare", 4096, &tom(Aes256Ctr), &name(Aes256Ctr, "textbook"));

    let over = |rival: &str, longest| -> Vec<f32> {
        let rows = rows(report, "krasnov")
            .iter()
            .filter(|row| row.size <= Some(longest));
        rows.filter_map(|row| Some(row.ns(rival)? / row.ns(CHASSE_AVX2)?))
            .collect()
    };
    let leads = over(OPENSSL_AVX2, usize::MAX);
    let mean_lead = (!leads.is_empty()).then(|| leads.iter().sum::<f32>() / leads.len() as f32);
    let over_gcm = over(&name(Aes128Gcm, "OpenSSL"), 320)
        .into_iter()
        .reduce(f32::min);
    let cycles = |contestant| report.cycles_per_byte("krasnov", 16 * KIB, contestant);
    let on_avx512 = cycles(CHASSE).filter(|_| backend.name().starts_with("avx512"));

    let lead = |table| lead_over(report.row(table, Load::Size(KIB))?, Aes128Gcm.name());
    let slowdown = |name: &str| report.speedup("fresh-key", 64, name, &format!("{name}{FRESH}"));

    #[rustfmt::skip]
    let sheet = claims::sheet(&[
        ("Aboytes", &[
            ("LibTomCrypt's ChaCha20 beats its AES-256-CTR at 4 KiB", "1.88×",
                in_tomcrypt(ChaCha20, Aes256Ctr), FASTER),
            ("Its ChaCha20-Poly1305 beats its AES-256-GCM", "1.47×",
                in_tomcrypt(AEAD, Aes256Gcm), FASTER),
            ("Authentication adds little to its ChaCha20", "40%",
                adds((TOMCRYPT, ChaCha20, AEAD)), AtMost(50.0, "%")),
            ("Authentication adds little to its AES", "9%",
                adds((TOMCRYPT, Aes256Ctr, Aes256Gcm)), AtMost(50.0, "%")),
            ("Its T-table AES is far faster than a textbook one", "far faster",
                textbook, AtLeast(2.0, "×")),
        ]),
        ("Krasnov", &[
            ("A fused AVX2 seal takes under 2 cycles per byte (here 16 KiB)", "under 2",
                cycles(CHASSE_AVX2), AtMost(2.0, " cycles/B")),
            ("It beats OpenSSL's on average, from 64 B to 16 KiB", "1.07×", mean_lead, FASTER),
            ("It beats AES-GCM up to 320 B (here the worst size, against OpenSSL's AES-128-GCM)",
                "ahead", over_gcm, FASTER),
            ("AVX-512 will take under 1 cycle per byte", "foreseen",
                on_avx512, AtMost(1.0, " cycles/B")),
        ]),
        ("Langley", &[
            ("It beats AES-128-GCM without AES-NI at 1 KiB", "3.2×", lead("software"), FASTER),
            ("It beats AES-128-GCM with AES-NI at 1 KiB (he expected 0.38×)", "1.35×",
                lead("hardware"), FASTER),
            ("A new key costs ChaCha nothing (time for 64 B, over a kept key's)", "nothing",
                slowdown(CHASSE), AtMost(1.1, "×")),
            ("A new key does cost AES-GCM (the same, for ring's AES-128-GCM)", "a cost",
                slowdown(&name(Aes128Gcm, "ring")), AtLeast(1.1, "×")),
        ]),
    ]);
    sheet
}

#[test]
fn the_crossover_is_the_size_from_which_aes_always_wins() {
    let verdict = |[a, b, c]: [f32; 3]| crossover(&[("1 B", a), ("2 B", b), ("3 B", c)]);
    let from_three = "AES-GCM is faster from 3 B; chasse at 1 of the 2 sizes below";
    assert_eq!(verdict([0.9, 1.1, 0.5]), from_three);
    assert_eq!(verdict([0.9; 3]), "AES-GCM is faster at every size");
    assert_eq!(verdict([1.1; 3]), "chasse is faster at every size");
    assert!(verdict([0.9, 0.9, 1.1]).starts_with("none: chasse is faster at 1 of 3"));
}
