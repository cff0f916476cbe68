//! What a suite found. This is also the layout of its JSON file.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::environment::Environment;
use crate::load::Load;
use crate::stats::{Estimate, Figures, Statistic};

#[derive(Serialize, Deserialize)]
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
    pub fn table(&self, id: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.id == id)
    }

    pub fn row(&self, table: &str, load: Load) -> Option<&Row> {
        let label = load.label();
        self.table(table)?
            .rows
            .iter()
            .find(|row| row.label == label)
    }

    /// The fastest tenth's nanoseconds a message.
    pub fn ns(&self, table: &str, load: Load, contestant: &str) -> Option<f32> {
        self.row(table, load)?.ns(contestant)
    }

    /// How many times as fast `first` is as `second`.
    pub fn speedup(&self, table: &str, size: usize, first: &str, second: &str) -> Option<f32> {
        let row = self.row(table, Load::Size(size))?;
        Some(row.ns(second)? / row.ns(first)?)
    }

    pub fn cycles_per_byte(&self, table: &str, size: usize, contestant: &str) -> Option<f32> {
        Some(self.ns(table, Load::Size(size), contestant)? * self.table(table)?.ghz? / size as f32)
    }
}

/// Timings of several contestants at several sizes.
#[derive(Serialize, Deserialize)]
pub struct Table {
    pub id: String,
    pub title: String,
    /// The core's measured clock, where it can be measured.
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
        let is_round = |row: &Row| {
            row.size
                .is_none_or(|size| size >= 16 && size.is_power_of_two())
        };
        let is_end = |index| index == 0 || index == self.rows.len() - 1;
        let rows = self.rows.iter().enumerate();
        rows.filter(|&(index, row)| !self.is_sweep() || is_end(index) || is_round(row))
            .map(|(_, row)| row)
            .collect()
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
        Some(self.cell(name)?.fastest_tenth.ns.value)
    }

    pub fn fastest(&self, role: Role) -> Option<&Cell> {
        let cells = self.cells.iter().filter(|cell| cell.role == role);
        cells.min_by(|a, b| {
            a.fastest_tenth
                .ns
                .value
                .total_cmp(&b.fastest_tenth.ns.value)
        })
    }

    /// How many times faster our fastest entry is than the fastest peer.
    pub fn lead(&self) -> Option<Estimate> {
        self.fastest(Role::Ours)?.fastest_tenth.ratio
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
    pub fn convert(self, ns: Estimate, row: &Row, table: &Table) -> Option<Estimate> {
        let bytes = Some(row.mean_bytes).filter(|&bytes| bytes > 0.0);
        match self {
            Self::Ns => Some(ns),
            Self::Gb => bytes.map(|bytes| ns.map(|ns| bytes / ns)),
            Self::Cycles => bytes
                .zip(table.ghz)
                .map(|(bytes, ghz)| ns.map(|ns| ns * ghz / bytes)),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Cell {
    pub name: String,
    pub role: Role,
    pub fastest_tenth: Figures,
    pub median: Figures,
}

impl Cell {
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

    pub fn push(&mut self, row: impl IntoIterator<Item: ToString>) {
        self.rows.push(strings(row));
    }
}

fn strings(items: impl IntoIterator<Item: ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}
