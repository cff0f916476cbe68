//! The command-line options that shape a run.

use std::time::Duration;

use chasse::Backend;

use crate::load::{Load, Loads};
use crate::results::{Table, Unit};
use crate::timing::Pace;

#[derive(clap::Args, Default)]
pub struct Options {
    /// Fewer rounds and no message over 100 MB: under a minute a suite
    #[arg(long)]
    pub quick: bool,

    /// Message sizes in place of the suite's, up to 1GiB, such as 64,16KiB,400..440,imix,tls
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub sizes: Vec<Loads>,

    /// Only the contestants whose name contains one of these words, such as chasse,ring
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub only: Vec<String>,

    /// Only the tables with these names, such as seal,open
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    pub tables: Vec<String>,

    /// Use this back end in place of chasse's default, and hold the peers to its instruction set
    #[arg(long, value_parser = parse_backend, value_name = "NAME")]
    pub backend: Option<Backend>,

    /// The unit of the printed tables; the files have all three
    #[arg(long, value_enum, default_value_t)]
    pub unit: Unit,

    /// Check every contestant's output, time nothing, and fail if a peer is missing
    #[arg(long)]
    pub check: bool,
}

impl Options {
    pub fn loads(&self) -> Vec<Load> {
        self.sizes
            .iter()
            .flat_map(|loads| loads.0.clone())
            .collect()
    }

    pub fn admits(&self, contestant: &str) -> bool {
        let name = contestant.to_lowercase();
        self.only.is_empty()
            || self
                .only
                .iter()
                .any(|word| name.contains(&word.to_lowercase()))
    }

    pub fn pace(&self, rows: usize) -> Pace {
        let (slice_us, rounds) = match (rows > Table::SWEEP_ROWS, self.quick) {
            (false, false) => (100, 120),
            (false, true) => (100, 30),
            (true, false) => (15, 30),
            (true, true) => (10, 10),
        };
        let row_budget = Duration::from_millis(if self.quick { 500 } else { 2000 });
        Pace {
            slice: Duration::from_micros(slice_us),
            rounds,
            row_budget,
        }
    }

    /// Names the options that make a run less than the full one.
    pub fn departures(&self) -> String {
        let options = [
            (self.quick, "--quick"),
            (!self.sizes.is_empty(), "--sizes"),
            (!self.only.is_empty(), "--only"),
            (!self.tables.is_empty(), "--tables"),
            (self.backend.is_some(), "--backend"),
        ];
        let given: Vec<_> = options
            .iter()
            .filter(|(given, _)| *given)
            .map(|(_, name)| *name)
            .collect();
        given.join(" ")
    }
}

fn parse_backend(name: &str) -> Result<Backend, String> {
    Backend::from_name(name).ok_or_else(|| {
        let names: Vec<_> = Backend::available().map(|backend| backend.name()).collect();
        format!("this CPU has {}", names.join(", "))
    })
}
