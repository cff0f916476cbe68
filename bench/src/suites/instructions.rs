//! The instruction counts of the `widths` suite. They are exact, and say nothing of time.

use anyhow::{Result, ensure};
use chasse::Backend;
use chasse_counts::{Count, count};

use crate::cipher::Algorithm::{ChaCha20, ChaCha20Poly1305};
use crate::contestants::{Entry, Limit, ours, peer, peers};
use crate::driver::{OPEN, SEAL, Work};
use crate::load::{KIB, Load};
use crate::results::{ABSENT, Sheet, quotient};
use crate::session::Session;

const PUBLISHED_SIZES: [usize; 8] = [64, 128, 256, 512, KIB, 2 * KIB, 4 * KIB, 8 * KIB];
/// Goll and Gueron's counts, after the back end of ours that has their vector width.
#[rustfmt::skip]
const PUBLISHED: [(&str, &str, [u64; 8]); 3] = [
    ("avx512ifma", "AVX-512", [423, 422, 459, 811, 1572, 3023, 5968, 11815]),
    ("avx2", "AVX2", [504, 496, 905, 1758, 3413, 6750, 13397, 26718]),
    ("ssse3", "128-bit", [499, 927, 1745, 3409, 6689, 13297, 26465, 52849]),
];

/// Each step takes microseconds, so longer messages would take minutes.
const LONGEST_COUNTED: usize = 64 * KIB;

pub fn run(session: &mut Session) -> Result<()> {
    type Counter = fn(&mut Session, &str) -> Result<Sheet>;
    let sheets: [(_, Counter); 3] = [
        ("chacha20-instructions", bare_cipher),
        ("seal-instructions", seal),
        ("held-to-avx2", held_to_avx2),
    ];
    for (id, sheet) in sheets {
        // The timed tables check the same contestants' output.
        if !session.wants(id) || session.options.check {
            continue;
        }
        if let Err(reason) = count(&mut || {}) {
            session.note_missing(id, format!("{reason:#}"));
            continue;
        }
        let progress = session.progress(id);
        let sheet = sheet(session, id)?;
        session.add_sheet(sheet);
        progress(1.0);
    }
    Ok(())
}

fn bare_cipher(session: &mut Session, id: &str) -> Result<Sheet> {
    let loads = session.sizes_within(..=LONGEST_COUNTED, PUBLISHED_SIZES);
    let mut sheet = by_size(id, "Instructions for one ChaCha20 message", &loads);
    for backend in Backend::available() {
        let entry = ours(ChaCha20, backend).named(format!("chasse {backend}"));
        let counts = add_counts(session, &mut sheet, entry, &loads)?;
        let published = PUBLISHED.iter().find(|row| row.0 == backend.name());
        if let Some((_, width, published)) = published.filter(|_| !counts.is_empty()) {
            let at = |load: &Load| PUBLISHED_SIZES.iter().position(|&it| it == load.longest());
            let theirs: Vec<_> = loads.iter().map(|it| Some(published[at(it)?])).collect();
            let cells = theirs
                .iter()
                .map(|it| it.map_or(ABSENT.into(), |it| it.to_string()));
            sheet.push(&format!("Goll and Gueron, {width}"), cells);
            add_quotients(&mut sheet, &format!("{backend} ÷ theirs"), &counts, &theirs);
        }
    }
    Ok(sheet)
}

fn seal(session: &mut Session, id: &str) -> Result<Sheet> {
    let loads = session.sizes_within(..=LONGEST_COUNTED, [64, 1420, 16 * KIB]);
    let mut sheet = by_size(id, "Instructions to seal one message", &loads);
    for tier in session.tiers(&["avx2"]) {
        let (chasse, backend) = (tier.ours(ChaCha20Poly1305), tier.backend);
        let name = if tier.limit == Limit::Avx2 {
            "ring"
        } else {
            "OpenSSL"
        };
        let entries = [
            chasse.named(format!("chasse {backend}")),
            peer(name, ChaCha20Poly1305, Limit::None),
        ];
        let [ours, theirs] = entries.map(|entry| add_counts(session, &mut sheet, entry, &loads));
        add_quotients(&mut sheet, &format!("{backend} ÷ {name}"), &ours?, &theirs?);
    }
    Ok(sheet)
}

/// Fails unless the masks work, and the peers without one need none.
fn held_to_avx2(session: &mut Session, id: &str) -> Result<Sheet> {
    let header = ["Contestant", "Instructions", "AVX-512 among them"];
    let mut sheet = Sheet::new(id, "Sealing and opening 2 KiB, held to AVX2", header);
    let Some(avx2) = Backend::from_name("avx2") else {
        return Ok(sheet);
    };
    let chasse = ours(ChaCha20Poly1305, avx2);
    for entry in [vec![chasse], peers(ChaCha20Poly1305, Limit::Avx2)].concat() {
        let [seal, open] =
            [SEAL, OPEN].map(|it| counts(session, &entry, it, &[Load::Size(2 * KIB)]));
        if let ([seal], [open]) = (&seal?[..], &open?[..]) {
            let (all, avx512, name) = (seal.all + open.all, seal.avx512 + open.avx512, &entry.name);
            // The C library's memcpy and memset choose for themselves.
            ensure!(
                avx512 * 100 < all,
                "{name}, held to AVX2, runs AVX-512 code"
            );
            sheet.push(name, [all, avx512]);
        }
    }
    Ok(sheet)
}

fn by_size(id: &str, title: &str, loads: &[Load]) -> Sheet {
    Sheet::across(id, title, "Instructions", loads.iter().map(|it| it.label()))
}

type Line = Vec<Option<u64>>;

fn add_counts(
    session: &mut Session,
    sheet: &mut Sheet,
    entry: Entry,
    loads: &[Load],
) -> Result<Line> {
    let counts = counts(session, &entry, SEAL, loads)?;
    if !counts.is_empty() {
        sheet.push(&entry.name, counts.iter().map(|count| count.all));
    }
    Ok(counts.iter().map(|count| Some(count.all)).collect())
}

fn add_quotients(sheet: &mut Sheet, name: &str, ours: &Line, theirs: &Line) {
    let divide = |index: usize| Some(ours[index]? as f32 / theirs[index]? as f32);
    if !ours.is_empty() && !theirs.is_empty() {
        sheet.push(name, (0..ours.len()).map(divide).map(quotient));
    }
}

/// The timed loop with one message, less the same loop with none. Empty for an absent contestant.
fn counts(session: &mut Session, entry: &Entry, work: Work, loads: &[Load]) -> Result<Vec<Count>> {
    let (field, mut counts) = (session.field(work, std::slice::from_ref(entry)), Vec::new());
    for (contestant, &load) in field.contestants.iter().cycle().zip(loads) {
        let mut task = field.task(contestant, load)?;
        session.checked += 1;
        // This gets lazy set-up out of the way.
        task.prepare(1);
        task.run();
        let [idle, busy] = [0, 1].map(|messages| {
            task.prepare(messages);
            count(&mut || task.run())
        });
        counts.push(busy?.less(idle?));
    }
    Ok(counts)
}
