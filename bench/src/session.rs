//! One run of one suite: applies the options, times tables and collects the report.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use chasse::Backend;

use crate::environment::Environment;
use crate::load::Load;
use crate::options::Options;
use crate::results::{Cell, Report, Role, Row, Sheet, Table};
use crate::stats::Statistic;
use crate::suites::Suite;
use crate::timing::{self, Job};

/// One contestant's job in one row of a table.
pub struct Entrant {
    pub name: String,
    pub role: Role,
    pub job: Box<dyn Job>,
    /// Times are reported for one message, however many a call handles.
    pub messages_per_call: usize,
}

impl Entrant {
    pub fn new(name: &str, role: Role, job: impl Job + 'static) -> Self {
        Self {
            name: name.into(),
            role,
            job: Box::new(job),
            messages_per_call: 1,
        }
    }
}

pub struct Session<'a> {
    pub options: &'a Options,
    pub report: Report,
    /// Present when the suite is only asked for the names of its tables.
    listing: Option<Vec<String>>,
    /// The contestants that `--only` let in.
    pub admitted: BTreeSet<String>,
    /// How many jobs have passed their output check.
    pub checked: usize,
}

impl<'a> Session<'a> {
    pub fn run(suite: &Suite, options: &'a Options) -> Result<Self> {
        Self::start(suite, options, None)
    }

    /// The suite's tables on this CPU. Nothing is run.
    pub fn table_names(suite: &Suite, options: &'a Options) -> Result<Vec<String>> {
        Ok(Self::start(suite, options, Some(Vec::new()))?
            .listing
            .unwrap_or_default())
    }

    fn start(suite: &Suite, options: &'a Options, listing: Option<Vec<String>>) -> Result<Self> {
        let report = Report {
            suite: suite.name.into(),
            about: suite.about.into(),
            environment: Environment::detect(options.departures()),
            versions: BTreeSet::new(),
            missing: BTreeMap::new(),
            tables: Vec::new(),
            sheets: Vec::new(),
        };
        let mut session = Self {
            options,
            report,
            listing,
            admitted: BTreeSet::new(),
            checked: 0,
        };
        (suite.run)(&mut session)?;
        Ok(session)
    }

    /// The back end that plain "chasse" stands for.
    pub fn backend(&self) -> Backend {
        self.options.backend.unwrap_or_else(Backend::detect)
    }

    /// The loads from `--sizes`, or else the suite's own.
    pub fn loads(&self, defaults: impl IntoIterator<Item = Load>) -> Vec<Load> {
        let chosen = self.options.loads();
        if chosen.is_empty() {
            defaults.into_iter().collect()
        } else {
            chosen
        }
    }

    /// Like `loads`, for tables that can't run a mix.
    pub fn sizes(&self, defaults: impl IntoIterator<Item = usize>) -> Vec<Load> {
        let mut loads = self.loads(Load::sizes(defaults));
        loads.retain(|load| load.size().is_some());
        loads
    }

    /// Announces a table, and tells whether `--tables` lets it run.
    pub fn wants(&mut self, id: &str) -> bool {
        if let Some(listing) = &mut self.listing {
            listing.push(id.into());
            return false;
        }
        self.options.tables.is_empty() || self.options.tables.iter().any(|wanted| wanted == id)
    }

    /// Whether `--only` lets a contestant take part.
    pub fn admits(&mut self, contestant: &str) -> bool {
        let is_admitted = self.options.admits(contestant);
        if is_admitted {
            self.admitted.insert(contestant.into());
        }
        is_admitted
    }

    pub fn note_version(&mut self, library: &str, version: &str) {
        self.report.versions.insert(format!("{library} {version}"));
    }

    pub fn note_missing(&mut self, contestant: &str, reason: String) {
        self.report.missing.insert(contestant.into(), reason);
    }

    pub fn add_sheet(&mut self, sheet: Sheet) {
        if !sheet.rows.is_empty() {
            self.report.sheets.push(sheet);
        }
    }

    /// Times one table. `entrants` checks the contestants' output for a load, then returns their jobs.
    pub fn measure(
        &mut self,
        id: &str,
        title: &str,
        loads: &[Load],
        mut entrants: impl FnMut(Load) -> Result<Vec<Entrant>>,
    ) -> Result<()> {
        if !self.wants(id) {
            return Ok(());
        }
        let mut progress = self.progress(id);
        let (mut rows, mut jobs) = (Vec::new(), Vec::new());
        for &load in loads {
            let mut entrants =
                entrants(load).with_context(|| format!("table {id} at {}", load.label()))?;
            entrants.retain(|entrant| self.admits(&entrant.name));
            self.checked += entrants.len();
            if !entrants.is_empty() {
                let split = |e: Entrant| ((e.name, e.role, e.messages_per_call), e.job);
                let (labels, row_jobs): (Vec<_>, Vec<_>) = entrants.into_iter().map(split).unzip();
                rows.push((load, labels));
                jobs.push(row_jobs);
            }
        }

        if self.options.check {
            // A job that would fail under the clock fails here too. Huge ones differ only in size.
            for (_, row) in rows
                .iter()
                .zip(&mut jobs)
                .filter(|((load, _), _)| load.longest() <= 1 << 16)
            {
                for job in row {
                    job.prepare(2);
                    job.run(2);
                }
            }
        } else if !rows.is_empty() {
            let timings =
                timing::take_turns(&mut jobs, self.options.pace(rows.len()), &mut progress);
            let ghz = (!timings.cycles.is_empty())
                .then(|| 1.0 / Statistic::FastestTenth.of(&timings.cycles));
            let rows = rows.into_iter().zip(timings.calls);
            let rows = rows
                .map(|((load, labels), calls)| summarise(load, labels, calls))
                .collect();
            self.report.tables.push(Table {
                id: id.into(),
                title: title.into(),
                ghz,
                rows,
            });
        }
        progress(1.0);
        Ok(())
    }

    /// Shows a table's name on standard error and, on a terminal, the share that is done.
    pub fn progress(&self, id: &str) -> impl FnMut(f32) + use<> {
        let name = format!("{}/{id}", self.report.suite);
        let is_terminal = io::stderr().is_terminal();
        eprint!("{name}{}", if is_terminal { "" } else { "\n" });
        move |done| {
            if is_terminal {
                eprint!(
                    "\r{name} {:3.0}%{}",
                    done * 100.0,
                    if done < 1.0 { "" } else { "\n" }
                );
            }
        }
    }
}

fn summarise(load: Load, labels: Vec<(String, Role, usize)>, mut samples: Vec<Vec<f32>>) -> Row {
    for (samples, (_, _, messages)) in samples.iter_mut().zip(&labels) {
        samples.iter_mut().for_each(|ns| *ns /= *messages as f32);
    }
    let series: Vec<_> = samples.iter().map(Vec::as_slice).collect();
    let is_peer: Vec<_> = labels
        .iter()
        .map(|(_, role, _)| *role == Role::Peer)
        .collect();
    let [fastest, medians] = Statistic::BOTH.map(|statistic| statistic.compare(&series, &is_peer));
    let cells = labels.into_iter().zip(fastest).zip(medians);
    Row {
        label: load.label(),
        size: load.size(),
        mean_bytes: load.mean(),
        rounds: samples[0].len(),
        cells: cells
            .map(|(((name, role, _), fastest_tenth), median)| Cell {
                name,
                role,
                fastest_tenth,
                median,
            })
            .collect(),
    }
}
