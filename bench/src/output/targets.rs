//! The project's speed targets, beside what the reports measured.

use crate::load::KIB;
use crate::results::{Report, Role, Row, Sheet};
use crate::stats::Estimate;

use super::sheets::ABSENT;

struct Target {
    work: &'static str,
    /// `None` for the default back end.
    backend: Option<&'static str>,
    suite: &'static str,
    /// The first is for sealing, the second for opening.
    tables: [Option<&'static str>; 2],
    /// Part of the name of each of our entries that must reach it.
    entry: &'static str,
    applies: fn(&Row) -> bool,
    must: f32,
    aim: Option<f32>,
}

const PEERS: Target = Target {
    work: "",
    backend: Some("avx2"),
    suite: "peers",
    tables: [Some("seal"), Some("open")],
    entry: "chasse",
    applies: |_| true,
    must: 1.0,
    aim: None,
};

const BATCH: Target = Target {
    suite: "batches",
    entry: "batch of",
    ..PEERS
};
const FORM: Target = Target {
    suite: "forms",
    ..PEERS
};
const BARE: Target = Target {
    applies: |row| row.size >= Some(KIB),
    ..PEERS
};
const CHACHA20: Target = Target {
    work: "ChaCha20 alone, from 1 KiB",
    tables: [Some("chacha20"), None],
    ..BARE
};
const POLY1305: Target = Target {
    work: "Poly1305 alone, from 1 KiB",
    tables: [Some("poly1305"), None],
    ..BARE
};

#[rustfmt::skip]
const TARGETS: &[Target] = &[
    Target { work: "16 to 64 B", must: 1.3, aim: Some(1.5),
        applies: |row| matches!(row.size, Some(16..=64)), ..PEERS },
    Target { work: "256 B and the mixes", must: 1.2, aim: Some(1.4),
        applies: |row| matches!(row.size, Some(256) | None), ..PEERS },
    Target { work: "576 B to 4 KiB", must: 1.25, aim: Some(1.4),
        applies: |row| matches!(row.size, Some(576..=4096)), ..PEERS },
    Target { work: "16 KiB and up", must: 1.33, aim: Some(1.45),
        applies: |row| row.size >= Some(16 * KIB), ..PEERS },
    Target { work: "Every length to 2 KiB", must: 1.05, aim: Some(1.3), suite: "lengths", ..PEERS },
    Target { work: "Batch of 32, 64 B", must: 3.0, aim: Some(4.0),
        applies: |row| row.size == Some(64), ..BATCH },
    Target { work: "Batch of 32, 1420 B", must: 1.5, aim: Some(1.7),
        applies: |row| row.size == Some(1420), ..BATCH },
    Target { work: "Batch of 32, IMIX", must: 1.4, aim: Some(1.8),
        applies: |row| row.label == "IMIX", ..BATCH },
    Target { work: "Batch of 1 or 2 ÷ single calls",
        tables: [Some("small-seal"), Some("small-open")], ..BATCH },
    Target { work: "Two threads ÷ one, 64 MiB", must: 1.7, aim: Some(1.95),
        tables: [Some("threads-seal"), Some("threads-open")], ..FORM },
    Target { work: "Out of place ÷ in place", entry: "out of place", ..FORM },
    Target { work: "Forged ÷ genuine", must: 1.0 / 2.2, tables: [None, Some("forgery")], ..FORM },
    Target { work: "Every size ÷ OpenSSL on SSSE3", backend: Some("ssse3"), ..PEERS },
    Target { work: "Every size ÷ RustCrypto without SIMD", backend: Some("portable"), ..PEERS },
    CHACHA20,
    Target { backend: None, ..CHACHA20 },
    POLY1305,
    Target { backend: None, ..POLY1305 },
];

pub fn sheet(reports: &[Report]) -> Sheet {
    let header = ["Work", "Back end", "Must", "Aim", "Seal", "Open", "Verdict"];
    let mut sheet = Sheet::new("targets", "Targets", header);
    sheet.rows.extend(TARGETS.iter().filter_map(|target| {
        target.row(reports.iter().find(|report| report.suite == target.suite)?)
    }));
    sheet.rows.dedup();
    sheet
}

impl Target {
    fn row(&self, report: &Report) -> Option<Vec<String>> {
        let default = report.environment.backends.first()?.as_str();
        let backend = self.backend.unwrap_or(default);
        let prefix = if backend == default {
            String::new()
        } else {
            format!("{backend}-")
        };
        let lowest = self
            .tables
            .map(|table| self.lowest(report, &format!("{prefix}{}", table?)));

        let [seal, open] = lowest.map(|lowest| {
            lowest.map_or(ABSENT.into(), |(ratio, label)| {
                format!("{:.2} ({label})", ratio.value)
            })
        });
        let ratios: Vec<_> = lowest.iter().flatten().map(|(ratio, _)| *ratio).collect();
        Some(vec![
            self.work.into(),
            backend.into(),
            format!("{:.2}", self.must),
            self.aim.map_or(ABSENT.into(), |aim| format!("{aim:.2}")),
            seal,
            open,
            self.verdict(&ratios).into(),
        ])
    }

    /// The worst ratio in a table, and the label of its row.
    fn lowest<'a>(&self, report: &'a Report, table: &str) -> Option<(Estimate, &'a str)> {
        let rows = report
            .table(table)?
            .rows
            .iter()
            .filter(|row| (self.applies)(row));
        let ratios = rows.flat_map(|row| {
            let cells = row.cells.iter();
            cells
                .filter(|cell| cell.role == Role::Ours && cell.name.contains(self.entry))
                .filter_map(|cell| Some((cell.fastest_tenth.ratio?, row.label.as_str())))
        });
        ratios.min_by(|a, b| a.0.value.total_cmp(&b.0.value))
    }

    fn verdict(&self, ratios: &[Estimate]) -> &'static str {
        let reach = |bound| ratios.iter().all(|ratio| ratio.value >= bound);
        if ratios.len() < self.tables.iter().flatten().count() {
            "not measured"
        } else if self.aim.is_some_and(reach) {
            "aim met"
        } else if reach(self.must) {
            "met"
        } else if ratios.iter().all(|ratio| ratio.high >= self.must) {
            "short, within noise"
        } else {
            "short"
        }
    }
}

#[test]
fn the_worse_direction_decides_the_verdict() {
    let target = Target {
        must: 1.2,
        aim: Some(1.4),
        ..PEERS
    };
    let ratio = |value| Estimate {
        value,
        low: value - 0.05,
        high: value + 0.05,
    };
    let verdicts = [1.4, 1.2, 1.18, 1.1].map(|open| target.verdict(&[ratio(2.0), ratio(open)]));
    assert_eq!(verdicts, ["aim met", "met", "short, within noise", "short"]);
    assert_eq!(target.verdict(&[ratio(2.0)]), "not measured");
}
