//! What a suite found. This is also the layout of its JSON file.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::environment::Environment;
use crate::load::Load;
use crate::stats::{Estimate, Figures, Statistic};

/// In a table of text, a figure that wasn't measured.
pub const ABSENT: &str = "–";

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub suite: String,
    pub about: String,
    pub environment: Environment,
    /// Each library, with its version.
    pub versions: BTreeSet<String>,
    /// Why each absent contestant is absent.
    pub missing: BTreeMap<String, String>,
    pub tables: Vec<Table>,
    pub sheets: Vec<Sheet>,
}

impl Report {
    pub fn absences(&self) -> Vec<String> {
        let line = |(name, reason)| format!("Missing: {name}: {reason}.");
        self.missing.iter().map(line).collect()
    }

    pub fn table(&self, id: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.id == id)
    }

    pub fn row(&self, table: &str, load: Load) -> Option<&Row> {
        let (rows, label) = (&self.table(table)?.rows, load.label());
        rows.iter().find(|row| row.label == label)
    }

    /// The median nanoseconds a message.
    pub fn ns(&self, table: &str, load: Load, contestant: &str) -> Option<f32> {
        self.row(table, load)?.ns(contestant)
    }

    /// How many times as fast `first` is as `second`.
    pub fn speedup(&self, table: &str, size: usize, first: &str, second: &str) -> Option<f32> {
        let row = self.row(table, Load::Size(size))?;
        Some(row.ns(second)? / row.ns(first)?)
    }

    pub fn cycles_per_byte(&self, table: &str, size: usize, contestant: &str) -> Option<f32> {
        let cell = self.row(table, Load::Size(size))?.cell(contestant)?;
        Some(cell.ns() * cell.ghz? / size as f32)
    }
}

/// Timings of several contestants at several sizes.
#[derive(Serialize, Deserialize)]
pub struct Table {
    pub id: String,
    pub title: String,
    /// The median of its cells' clocks.
    pub ghz: Option<f32>,
    pub rows: Vec<Row>,
}

impl Table {
    /// Tables with more rows than this are timed in shorter slices and printed in extract.
    pub const SWEEP_ROWS: usize = 48;

    pub fn is_sweep(&self) -> bool {
        self.rows.len() > Self::SWEEP_ROWS
    }

    /// The rows worth printing: all of them, or a sweep's ends and powers of two.
    pub fn extract(&self) -> Vec<&Row> {
        let is_round = |size: usize| size >= 16 && size.is_power_of_two();
        let is_kept = |&(index, row): &(usize, &Row)| {
            let is_end = index == 0 || index == self.rows.len() - 1;
            !self.is_sweep() || is_end || row.size.is_none_or(is_round)
        };
        let rows = self.rows.iter().enumerate();
        rows.filter(is_kept).map(|(_, row)| row).collect()
    }

    /// Names and roles, in order of first appearance.
    pub fn contestants(&self) -> Vec<(&str, Role)> {
        let mut found = Vec::new();
        for cell in self.rows.iter().flat_map(|row| &row.cells) {
            if !found.contains(&(cell.name.as_str(), cell.role)) {
                found.push((&cell.name, cell.role));
            }
        }
        found
    }
}

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub label: String,
    /// Absent for a mix.
    pub size: Option<usize>,
    pub mean_bytes: f32,
    pub rounds: usize,
    pub cells: Vec<Cell>,
}

impl Row {
    pub fn cell(&self, name: &str) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.name == name)
    }

    pub fn ns(&self, name: &str) -> Option<f32> {
        Some(self.cell(name)?.ns())
    }

    /// Each cell by each statistic: its time in every unit, and then its ratio.
    pub fn estimates(&self) -> impl Iterator<Item = (&Cell, Statistic, [Option<Estimate>; 4])> {
        let estimates = move |cell, statistic| {
            let figures = Cell::figures(cell, statistic);
            let [ns, rate, cycles] = Unit::ALL.map(|unit| unit.convert(figures.ns, self, cell));
            (cell, statistic, [ns, rate, cycles, figures.ratio])
        };
        (self.cells.iter()).flat_map(move |cell| Statistic::BOTH.map(|it| estimates(cell, it)))
    }

    /// How many times as fast `name` is as `rival`, or else as the fastest peer.
    pub fn lead(&self, name: &str, rival: Option<&str>, statistic: Statistic) -> Option<f32> {
        let ns = |cell: &Cell| cell.figures(statistic).ns.value;
        let is_rival = |cell: &&Cell| rival.map_or(cell.role == Role::Peer, |r| cell.name == r);
        let rivals = self.cells.iter().filter(is_rival);
        Some(rivals.map(ns).reduce(f32::min)? / ns(self.cell(name)?))
    }
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Unit {
    /// Nanoseconds a message
    #[default]
    Ns,
    /// Gigabytes (10^9) a second
    Gb,
    /// Cycles per byte
    Cycles,
}

impl Unit {
    pub const ALL: [Self; 3] = [Self::Ns, Self::Gb, Self::Cycles];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ns => "ns",
            Self::Gb => "GB/s",
            Self::Cycles => "cycles/B",
        }
    }

    /// `None` for a rate of empty messages, and for cycles where the clock is unknown.
    pub fn convert(self, ns: Estimate, row: &Row, cell: &Cell) -> Option<Estimate> {
        match (self, row.mean_bytes) {
            (Self::Ns, _) => Some(ns),
            (_, 0.0) => None,
            (Self::Gb, bytes) => Some(ns.map(|ns| bytes / ns)),
            (Self::Cycles, bytes) => cell.ghz.map(|ghz| ns.map(|ns| ns * ghz / bytes)),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Cell {
    pub name: String,
    pub role: Role,
    /// The clock that it ran at, where that can be measured.
    pub ghz: Option<f32>,
    pub fastest_tenth: Figures,
    pub median: Figures,
}

impl Cell {
    /// The median.
    pub fn ns(&self) -> f32 {
        self.median.ns.value
    }

    pub fn figures(&self, statistic: Statistic) -> Figures {
        match statistic {
            Statistic::FastestTenth => self.fastest_tenth,
            Statistic::Median => self.median,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// What the table is about; drawn bold.
    Ours,
    /// Ratios are against the fastest of these.
    Peer,
    /// Timed for context only.
    Aside,
}

/// A table of text: counts, or conclusions drawn from the timings.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sheet {
    pub id: String,
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Sheet {
    pub fn new(id: &str, title: &str, header: impl IntoIterator<Item: ToString>) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            header: strings(header),
            rows: Vec::new(),
        }
    }

    /// Adds a row: its name, then its other cells.
    pub fn push(&mut self, name: &str, cells: impl IntoIterator<Item: ToString>) {
        self.rows.push([vec![name.into()], strings(cells)].concat());
    }

    /// A sheet with a column for each label.
    pub fn across(
        id: &str,
        title: &str,
        corner: &str,
        labels: impl Iterator<Item: ToString>,
    ) -> Self {
        Self::new(id, title, [vec![corner.into()], strings(labels)].concat())
    }
}

/// Three significant digits, or all of a large number's.
pub fn figure(value: f32) -> String {
    let bounds = [99.95, 9.995, 0.9995].iter();
    let decimals = bounds.filter(|&&bound| value.abs() < bound).count();
    format!("{value:.decimals$}")
}

/// A ratio, to two decimals.
pub fn quotient(value: Option<f32>) -> String {
    value.map_or(ABSENT.into(), |value| format!("{value:.2}"))
}

fn strings(items: impl IntoIterator<Item: ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

#[test]
fn figures_keep_three_digits() {
    let figures = [0.1234, 0.9999, 1.234, 12.34, 99.99, 12345.6].map(figure);
    assert_eq!(figures, ["0.123", "1.00", "1.23", "12.3", "100", "12346"]);
}
