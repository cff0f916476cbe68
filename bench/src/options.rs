//! The command-line options that shape a run.

use std::time::Duration;

use chasse::Backend;

use crate::load::Loads;
use crate::results::{Table, Unit};
use crate::timing::{self, Pace};

/// What a table times, which decides the length and number of its turns.
#[derive(Clone, Copy, PartialEq)]
pub enum Turns {
    /// Calls on this thread.
    Calls,
    /// Calls in another process.
    Workers,
    /// Whole runs of a program, one in each turn.
    Runs,
}

#[derive(clap::Args, Default)]
pub struct Options {
    /// Fewer rounds and no message over 100 MB: under a minute a suite
    #[arg(long)]
    pub quick: bool,

    /// Message sizes in place of the suite's, up to 1GiB, such as 64,16KiB,400..440,imix,tls,random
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
    pub fn admits(&self, contestant: &str) -> bool {
        let name = contestant.to_lowercase();
        let is_in_name = |word: &String| name.contains(&word.to_lowercase());
        self.only.is_empty() || self.only.iter().any(is_in_name)
    }

    pub fn pace(&self, turns: Turns, rows: usize) -> Pace {
        let (slice_us, rounds, fewest_rounds) = match (turns, self.quick) {
            (Turns::Calls, false) if rows > Table::SWEEP_ROWS => (15, 30, 2),
            (Turns::Calls, true) if rows > Table::SWEEP_ROWS => (10, 10, 2),
            (Turns::Calls, false) => (100, 120, 2),
            (Turns::Calls, true) => (100, 30, 2),
            (Turns::Workers, false) => (1000, 120, 5),
            (Turns::Workers, true) => (1000, 30, 2),
            (Turns::Runs, false) => (0, 120, 5),
            (Turns::Runs, true) => (0, 30, 2),
        };
        Pace {
            slice: Duration::from_micros(slice_us),
            rounds,
            row_budget: Duration::from_millis(if self.quick { 500 } else { 2000 }),
            fewest_rounds,
            clock: timing::multiplier_clock().filter(|_| turns == Turns::Calls),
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
        let given = options.iter().filter(|option| option.0);
        given.map(|option| option.1).collect::<Vec<_>>().join(" ")
    }
}

fn parse_backend(name: &str) -> Result<Backend, String> {
    Backend::from_name(name).ok_or_else(|| {
        let names: Vec<_> = Backend::available().map(|backend| backend.name()).collect();
        format!("this CPU has {}", names.join(", "))
    })
}
