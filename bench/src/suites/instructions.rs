//! The instruction counts of the `widths` suite. They are exact, and say nothing of time.

use anyhow::{Context, Result, ensure};
use chasse::Backend;

use crate::cipher::Algorithm::{ChaCha20, ChaCha20Poly1305};
use crate::contestants::{Entry, Limit, ours, peer};
use crate::driver::Flow;
use crate::load::{KIB, Load};
use crate::race::{Operation, seal_in_layers};
use crate::results::Sheet;
use crate::session::Session;
use crate::stepper;
use crate::traffic::{self, Buffer, Traffic};

const PUBLISHED_SIZES: [usize; 8] = [64, 128, 256, 512, KIB, 2 * KIB, 4 * KIB, 8 * KIB];
/// Goll and Gueron's counts, after the back end of ours that has their vector width.
const PUBLISHED: [(&str, &str, [u64; 8]); 3] = [
    (
        "avx512ifma",
        "AVX-512",
        [423, 422, 459, 811, 1572, 3023, 5968, 11815],
    ),
    (
        "avx2",
        "AVX2",
        [504, 496, 905, 1758, 3413, 6750, 13397, 26718],
    ),
    (
        "ssse3",
        "128-bit",
        [499, 927, 1745, 3409, 6689, 13297, 26465, 52849],
    ),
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
        if let Err(reason) = single_step(&mut || {}) {
            session.note_missing(id, format!("{reason:#}"));
            continue;
        }
        let mut progress = session.progress(id);
        let sheet = sheet(session, id)?;
        session.add_sheet(sheet);
        progress(1.0);
    }
    Ok(())
}

fn bare_cipher(session: &mut Session, id: &str) -> Result<Sheet> {
    let (loads, mut sheet) = by_size(
        session,
        id,
        "Instructions for one ChaCha20 message",
        &PUBLISHED_SIZES,
    );
    for backend in Backend::available() {
        let entry = ours(ChaCha20, backend).named(format!("chasse {backend}"));
        let Some(counts) = add_counts(session, &mut sheet, &entry, &loads)? else {
            continue;
        };
        if let Some((_, width, published)) = PUBLISHED.iter().find(|row| row.0 == backend.name()) {
            let at = |load: &Load| {
                PUBLISHED_SIZES
                    .iter()
                    .position(|&size| Load::Size(size) == *load)
            };
            let theirs: Vec<_> = loads
                .iter()
                .map(|load| Some(published[at(load)?]))
                .collect();
            let cells = theirs
                .iter()
                .map(|count| count.map_or("–".into(), |count| count.to_string()));
            sheet.push(
                [format!("Goll and Gueron, {width}")]
                    .into_iter()
                    .chain(cells),
            );
            add_quotients(&mut sheet, &format!("{backend} ÷ theirs"), &counts, &theirs);
        }
    }
    Ok(sheet)
}

fn seal(session: &mut Session, id: &str) -> Result<Sheet> {
    let (loads, mut sheet) = by_size(
        session,
        id,
        "Instructions to seal one message",
        &[64, 1420, 16 * KIB],
    );
    for tier in session.tiers(&["avx2"]) {
        let chasse = tier
            .ours(ChaCha20Poly1305)
            .named(format!("chasse {}", tier.backend));
        let rival = match tier.limit {
            Limit::Avx2 => peer("ring", ChaCha20Poly1305, tier.limit),
            _ => peer("OpenSSL", ChaCha20Poly1305, Limit::None),
        };
        let counts = add_counts(session, &mut sheet, &chasse, &loads)?;
        if let Some((counts, theirs)) = counts.zip(add_counts(session, &mut sheet, &rival, &loads)?)
        {
            let theirs: Vec<_> = theirs.into_iter().map(Some).collect();
            add_quotients(
                &mut sheet,
                &format!("{} ÷ {}", tier.backend, rival.name),
                &counts,
                &theirs,
            );
        }
    }
    Ok(sheet)
}

/// Fails unless the masks work, and the peers without one need none.
fn held_to_avx2(session: &mut Session, id: &str) -> Result<Sheet> {
    let header = ["Contestant", "Instructions", "AVX-512 among them"];
    let mut sheet = Sheet::new(id, "Sealing and opening 2 KiB, held to AVX2", header);
    let tiers = session
        .tiers(&["avx2"])
        .into_iter()
        .filter(|tier| tier.limit == Limit::Avx2);
    for entry in tiers.flat_map(|tier| tier.field(ChaCha20Poly1305)) {
        let mut both = Count::default();
        for operation in [Operation::Seal, Operation::Open] {
            for count in count(session, &entry, operation, &[Load::Size(2 * KIB)])?
                .into_iter()
                .flatten()
            {
                both.instructions += count.instructions;
                both.avx512 += count.avx512;
            }
        }
        if both.instructions > 0 {
            // The C library's memcpy and memset choose for themselves.
            ensure!(
                both.avx512 * 100 < both.instructions,
                "{} runs AVX-512 code in the tables that claim to hold it to AVX2",
                entry.name
            );
            sheet.push([
                entry.name,
                both.instructions.to_string(),
                both.avx512.to_string(),
            ]);
        }
    }
    Ok(sheet)
}

fn by_size(session: &Session, id: &str, title: &str, sizes: &[usize]) -> (Vec<Load>, Sheet) {
    let mut loads = session.sizes(sizes.iter().copied());
    loads.retain(|load| load.longest() <= LONGEST_COUNTED);
    let header = ["Instructions".into()]
        .into_iter()
        .chain(loads.iter().map(|load| load.label()));
    let sheet = Sheet::new(id, title, header);
    (loads, sheet)
}

fn add_counts(
    session: &mut Session,
    sheet: &mut Sheet,
    entry: &Entry,
    loads: &[Load],
) -> Result<Option<Vec<u64>>> {
    let counts = count(session, entry, Operation::Seal, loads)?.filter(|counts| !counts.is_empty());
    Ok(counts.map(|counts| {
        let counts: Vec<_> = counts.iter().map(|count| count.instructions).collect();
        sheet.push(
            [entry.name.clone()]
                .into_iter()
                .chain(counts.iter().map(u64::to_string)),
        );
        counts
    }))
}

fn add_quotients(sheet: &mut Sheet, name: &str, ours: &[u64], theirs: &[Option<u64>]) {
    let quotient = |(&ours, theirs): (&u64, &Option<u64>)| {
        theirs.map_or("–".into(), |theirs| {
            format!("{:.2}", ours as f32 / theirs as f32)
        })
    };
    sheet.push(
        [name.to_owned()]
            .into_iter()
            .chain(ours.iter().zip(theirs).map(quotient)),
    );
}

/// The timed loop with one message, less the same loop with none. `None` for an absent contestant.
fn count(
    session: &mut Session,
    entry: &Entry,
    operation: Operation,
    loads: &[Load],
) -> Result<Option<Vec<Count>>> {
    let work = operation.into();
    let Some((contestant, mut verifier)) = session.enlist(entry, work) else {
        return Ok(None);
    };
    let mut driver = (contestant.build)(&traffic::keys(1));
    let mut counts = Vec::new();
    for &load in loads {
        // This also gets lazy set-up out of the way.
        verifier
            .verify(&mut *driver, load)
            .with_context(|| format!("at {}", load.label()))?;
        session.checked += 1;

        let (mut traffic, mut messages) = (Traffic::new(load, 1), Vec::new());
        traffic.fill(1, &mut messages);
        let mut buffer = Buffer::new(traffic.buffer_len());
        let buffer = buffer.bytes();
        seal_in_layers(&mut *driver, work, buffer, &mut messages);
        let mut with_messages = |how_many: usize| {
            single_step(&mut || match operation {
                Operation::Seal => {
                    driver.seal(Flow::Independent, buffer, &mut messages[..how_many])
                }
                _ => assert_eq!(
                    driver.open(Flow::Independent, buffer, &messages[..how_many]),
                    how_many
                ),
            })
        };
        let (idle, busy) = (with_messages(0)?, with_messages(1)?);
        counts.push(Count {
            instructions: busy.instructions - idle.instructions,
            avx512: busy.avx512 - idle.avx512,
        });
    }
    Ok(Some(counts))
}

#[derive(Clone, Copy, Default)]
struct Count {
    instructions: u64,
    /// Those with an EVEX prefix.
    avx512: u64,
}

fn single_step(work: &mut dyn FnMut()) -> anyhow::Result<Count> {
    const EVEX_PREFIX: u8 = 0x62;
    let mut count = Count::default();
    stepper::trace(work, &mut |_, first_byte| {
        count.instructions += 1;
        count.avx512 += u64::from(first_byte == EVEX_PREFIX);
    })?;
    Ok(count)
}
