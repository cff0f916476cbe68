//! One run of one suite: applies the options, times tables and collects the report.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use chasse::Backend;

use crate::cipher::Algorithm;
use crate::contestants::Entry;
use crate::driver::Work;
use crate::environment::Environment;
use crate::field::{Entrant, Field};
use crate::load::{Load, MIB};
use crate::options::{Options, Turns};
use crate::results::{Cell, Report, Role, Row, Sheet, Table};
use crate::stats::Statistic;
use crate::tier::Tier;
use crate::timing::{self, Runner};
use crate::verify::Contestant;

pub struct Suite {
    pub name: &'static str,
    pub about: &'static str,
    /// It is also run just to list its tables, so it does nothing costly until one is wanted.
    pub run: fn(&mut Session) -> Result<()>,
}

pub struct Session<'a> {
    pub options: &'a Options,
    pub report: Report,
    /// What the next tables time.
    pub turns: Turns,
    is_listing: bool,
    /// The tables that the suite has announced.
    pub tables: Vec<String>,
    /// The contestants that `--only` let in.
    pub admitted: BTreeSet<String>,
    /// How many jobs have passed their output check.
    pub checked: usize,
}

impl<'a> Session<'a> {
    /// With `is_listing`, the suite only announces its tables.
    pub fn run(suite: &Suite, options: &'a Options, is_listing: bool) -> Result<Self> {
        let report = Report {
            suite: suite.name.into(),
            about: suite.about.into(),
            environment: Environment::detect(options.departures()),
            ..Report::default()
        };
        let mut session = Self {
            options,
            report,
            turns: Turns::Calls,
            is_listing,
            tables: Vec::new(),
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

    pub fn tier(&self) -> Tier {
        Tier::new(self.backend(), true)
    }

    /// The default tier and then, unless `--backend` chose one, those of `narrower` that this CPU has.
    pub fn tiers(&self, narrower: &[&str]) -> Vec<Tier> {
        let others = narrower.iter().filter_map(|name| Backend::from_name(name));
        let others = others.filter(|&it| self.options.backend.is_none() && it != self.backend());
        let others = others.map(|backend| Tier::new(backend, false));
        [self.tier()].into_iter().chain(others).collect()
    }

    /// The loads from `--sizes`, or else the suite's own sizes and mixes.
    pub fn loads(&self, sizes: impl IntoIterator<Item = usize>, mixes: &[Load]) -> Vec<Load> {
        match &self.options.sizes[..] {
            [] => [&Load::sizes(sizes), mixes].concat(),
            chosen => chosen.iter().flat_map(|loads| loads.0.clone()).collect(),
        }
    }

    /// Like `loads`, for tables that can't run a mix.
    pub fn sizes(&self, defaults: impl IntoIterator<Item = usize>) -> Vec<Load> {
        self.sizes_within(.., defaults)
    }

    /// Like `sizes`, for tables that can't run every size.
    pub fn sizes_within(
        &self,
        bounds: impl std::ops::RangeBounds<usize>,
        defaults: impl IntoIterator<Item = usize>,
    ) -> Vec<Load> {
        let mut loads = self.loads(defaults, &[]);
        loads.retain(|load| load.size().is_some_and(|size| bounds.contains(&size)));
        loads
    }

    /// Announces a table, and tells whether `--tables` lets it run.
    pub fn wants(&mut self, id: &str) -> bool {
        self.tables.push(id.into());
        let chosen = &self.options.tables;
        !self.is_listing && (chosen.is_empty() || chosen.iter().any(|wanted| wanted == id))
    }

    /// Whether `--only` lets a contestant take part.
    pub fn admits(&mut self, contestant: &str) -> bool {
        let is_admitted = self.options.admits(contestant);
        self.admitted.extend(is_admitted.then(|| contestant.into()));
        is_admitted
    }

    /// Takes a library's name and version, such as "ring 0.17.14".
    pub fn note_version(&mut self, version: impl Into<String>) {
        self.report.versions.insert(version.into());
    }

    pub fn note_missing(&mut self, contestant: &str, reason: String) {
        self.report.missing.insert(contestant.into(), reason);
    }

    pub fn add_sheet(&mut self, sheet: Sheet) {
        if !sheet.rows.is_empty() {
            self.report.sheets.push(sheet);
        }
    }

    /// Readies the entries that `--only` admits, and records each one's version or why it is missing.
    pub fn field(&mut self, work: Work, entries: &[Entry]) -> Field {
        let mut contestants = Vec::new();
        for entry in entries {
            let is_admitted = self.admits(&entry.name);
            match is_admitted.then(|| Contestant::new(entry.clone())) {
                Some(Ok(contestant)) => {
                    self.note_version(format!("{} {}", entry.library, contestant.version));
                    contestants.push(contestant);
                }
                Some(Err(reason)) => self.note_missing(&entry.name, reason),
                None => {}
            }
        }
        Field::new(work, contestants)
    }

    /// Checks ciphers' output at each load, then times them.
    pub fn race(
        &mut self,
        id: &str,
        title: &str,
        work: Work,
        loads: &[Load],
        entries: &[Entry],
    ) -> Result<()> {
        self.mixed_race(id, title, loads, &[(work, entries)])
    }

    /// A race of the tier's whole field, under a table's name and subject.
    pub fn contest(
        &mut self,
        tier: &Tier,
        (id, subject): (&str, &str),
        work: Work,
        loads: &[Load],
        algorithm: Algorithm,
    ) -> Result<()> {
        let (id, title) = (tier.id(id), tier.race_title(subject));
        self.race(&id, &title, work, loads, &tier.field(algorithm))
    }

    /// A race whose contestants do different work, such as opening and rejecting.
    pub fn mixed_race(
        &mut self,
        id: &str,
        title: &str,
        loads: &[Load],
        groups: &[(Work, &[Entry])],
    ) -> Result<()> {
        if !self.wants(id) {
            return Ok(());
        }
        let fields: Vec<_> = groups.iter().map(|it| self.field(it.0, it.1)).collect();
        self.measure(id, title, loads, |load| {
            let entrants: Result<Vec<_>> = fields.iter().map(|it| it.entrants(load)).collect();
            Ok(entrants?.into_iter().flatten().collect())
        })
    }

    /// Times one table of any jobs. `entrants` gives those of one row.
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
        let progress = self.progress(id);
        let (mut rows, mut runners) = (Vec::new(), Vec::new());
        for &load in loads {
            let place = || format!("table {id} at {}", load.label());
            let mut entrants = entrants(load).with_context(place)?;
            entrants.retain(|entrant| self.admits(&entrant.name));
            self.checked += entrants.len();
            if self.options.check {
                // A job that would fail under the clock fails here too. Huge ones differ only in size.
                for entrant in entrants.iter_mut().filter(|_| load.longest() <= MIB) {
                    (entrant.job)(2).with_context(place)?;
                }
            } else if !entrants.is_empty() {
                let split =
                    |e: Entrant| ((e.name, e.role, e.messages_per_call), Runner::new(e.job));
                let (labels, row): (Vec<_>, Vec<_>) = entrants.into_iter().map(split).unzip();
                rows.push((load, labels));
                runners.push(row);
            }
        }

        if !rows.is_empty() {
            // A sweep has too many rows to calibrate each, and a huge message sets its own clock.
            let stride = rows.len().div_ceil(Table::SWEEP_ROWS);
            let is_chosen = |i: usize| i.is_multiple_of(stride) && rows[i].0.longest() <= 4 * MIB;
            let pace = self.options.pace(self.turns, rows.len());
            timing::calibrate(&mut runners, is_chosen, pace)
                .and_then(|()| timing::take_turns(&mut runners, pace, &progress))
                .with_context(|| format!("table {id}"))?;
            let rows: Vec<_> = rows.into_iter().zip(runners).map(summarise).collect();
            let cells = rows.iter().flat_map(|row| &row.cells);
            self.report.tables.push(Table {
                id: id.into(),
                title: title.into(),
                ghz: median(&cells.filter_map(|cell| cell.ghz).collect::<Vec<_>>()),
                rows,
            });
        }
        progress(1.0);
        Ok(())
    }

    /// Shows a table's name on standard error and, on a terminal, the share that is done.
    pub fn progress(&self, id: &str) -> impl Fn(f32) + use<> {
        let name = format!("{}/{id}", self.report.suite);
        let is_terminal = io::stderr().is_terminal();
        eprint!("{name}{}", if is_terminal { "" } else { "\n" });
        move |done| {
            if is_terminal {
                let end = if done < 1.0 { "" } else { "\n" };
                eprint!("\r{name} {:3.0}%{end}", done * 100.0);
            }
        }
    }
}

/// An entrant's name, role and messages a call.
type Label = (String, Role, usize);

fn summarise(((load, labels), mut runners): ((Load, Vec<Label>), Vec<Runner>)) -> Row {
    for (runner, label) in runners.iter_mut().zip(&labels) {
        runner.ns.iter_mut().for_each(|ns| *ns /= label.2 as f32);
    }
    let series: Vec<_> = runners.iter().map(|runner| &runner.ns[..]).collect();
    let is_peer: Vec<_> = labels.iter().map(|label| label.1 == Role::Peer).collect();
    let [fastest, medians] = Statistic::BOTH.map(|statistic| statistic.compare(&series, &is_peer));
    let cell = |(index, (name, role, _)): (usize, Label)| Cell {
        name,
        role,
        ghz: median(&runners[index].ghz),
        fastest_tenth: fastest[index],
        median: medians[index],
    };
    Row {
        label: load.label(),
        size: load.size(),
        mean_bytes: load.mean(),
        rounds: series[0].len(),
        cells: labels.into_iter().enumerate().map(cell).collect(),
    }
}

fn median(samples: &[f32]) -> Option<f32> {
    (!samples.is_empty()).then(|| Statistic::Median.of(samples))
}
