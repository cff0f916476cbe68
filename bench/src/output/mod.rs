//! Turns a report into text, files and the documentation.

mod chart;
pub mod docs;
mod html;
mod sheets;
mod targets;
pub mod terminal;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::results::{Report, Unit};
use crate::stats::{Estimate, Statistic};

pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("can't create the folder {folder:?}"))
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).with_context(|| format!("can't write {path:?}"))
}

/// Writes SUITE.json, SUITE.csv and SUITE.html, and returns the path of the last.
pub fn save(report: &Report, folder: &Path) -> Result<PathBuf> {
    let path = |extension| folder.join(&report.suite).with_extension(extension);
    write(&path("json"), serde_json::to_vec(report)?)?;
    write(&path("csv"), csv(report)?)?;
    write(&path("html"), html::page(report)?)?;
    Ok(path("html"))
}

/// One line for each table, size, contestant and statistic.
fn csv(report: &Report) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    let labels = [
        "table",
        "load",
        "mean_bytes",
        "rounds",
        "contestant",
        "statistic",
    ]
    .map(String::from);
    let figures = ["ns", "gb_per_s", "cycles_per_byte", "ratio"]
        .map(|name| ["", "_low", "_high"].map(|end| format!("{name}{end}")));
    csv.write_record(labels.iter().chain(figures.as_flattened()))?;

    let bounds = |estimate: Option<Estimate>| {
        estimate.map_or(Default::default(), |e| {
            [e.value, e.low, e.high].map(|x| x.to_string())
        })
    };
    for table in &report.tables {
        for row in &table.rows {
            for (cell, statistic) in row
                .cells
                .iter()
                .flat_map(|cell| Statistic::BOTH.map(|statistic| (cell, statistic)))
            {
                let figures = cell.figures(statistic);
                let labels = [
                    &table.id,
                    &row.label,
                    &row.mean_bytes.to_string(),
                    &row.rounds.to_string(),
                    &cell.name,
                    statistic.name(),
                ];
                let units = Unit::ALL.map(|unit| unit.convert(figures.ns, row, table));
                let numbers = units.into_iter().chain([figures.ratio]).flat_map(bounds);
                csv.write_record(labels.map(String::from).into_iter().chain(numbers))?;
            }
        }
    }
    Ok(csv.into_inner()?)
}

/// Three significant digits, or all of a large number's.
pub fn figure(value: f32) -> String {
    let decimals = [99.95, 9.995, 0.9995]
        .iter()
        .filter(|&&bound| value.abs() < bound)
        .count();
    format!("{value:.decimals$}")
}

pub fn absences(report: &Report) -> impl Iterator<Item = String> {
    report
        .missing
        .iter()
        .map(|(name, reason)| format!("Missing: {name}: {reason}."))
}

/// The facts that a reader needs to judge or repeat a run.
fn provenance(reports: &[&Report]) -> Vec<String> {
    let mut lines = Vec::new();
    for report in reports {
        let environment = &report.environment;
        let mut facts = vec![
            format!(
                "CPU: {}, {} cores. Back ends: {}.",
                environment.cpu,
                environment.cores,
                environment.backends.join(", ")
            ),
            format!("Compiler: {}.", environment.compiler),
        ];
        if !environment.options.is_empty() {
            facts.push(format!("Not the full run: {}.", environment.options));
        }
        for fact in facts {
            if !lines.contains(&fact) {
                lines.push(fact);
            }
        }
    }

    let mut versions: Vec<_> = reports
        .iter()
        .flat_map(|report| &report.versions)
        .cloned()
        .collect();
    versions.sort_by_key(|version| version.to_lowercase());
    versions.dedup();
    lines.push(format!("Libraries: {}.", versions.join(", ")));

    let clocks = reports
        .iter()
        .flat_map(|report| &report.tables)
        .filter_map(|table| table.ghz);
    if let Some((low, high)) = clocks.clone().reduce(f32::min).zip(clocks.reduce(f32::max)) {
        lines.push(format!("Clock: {low:.2} to {high:.2} GHz, measured for each table on a chain of three-cycle multiplications."));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::Options;
    use crate::session::Session;
    use crate::suites::SUITES;

    /// A real, tiny run of chasse and ring.
    pub fn small_report() -> Report {
        let options = Options {
            quick: true,
            sizes: vec!["63..64".parse().unwrap()],
            only: vec!["chasse".into(), "ring".into()],
            tables: vec!["seal".into()],
            ..Options::default()
        };
        Session::run(&SUITES[0], &options).unwrap().report
    }

    #[test]
    fn the_csv_has_every_cell_in_units_that_agree() {
        let csv = csv(&small_report()).unwrap();
        let records: Vec<_> = csv::Reader::from_reader(&csv[..])
            .into_records()
            .map(Result::unwrap)
            .collect();
        assert_eq!(records.len(), 2 * 2 * 2);
        for record in records {
            let number = |column: usize| record[column].parse::<f32>().unwrap();
            let (bytes, ns, gb_per_s, ratio) = (number(2), number(6), number(9), number(15));
            assert!((ns * gb_per_s / bytes - 1.0).abs() < 1e-4, "{record:?}");
            assert!(&record[4] != "ring" || ratio == 1.0, "{record:?}");
        }
    }

    #[test]
    fn figures_keep_three_digits() {
        assert_eq!(
            [0.1234, 0.9999, 1.234, 12.34, 99.99, 12345.6].map(figure),
            ["0.123", "1.00", "1.23", "12.3", "100", "12346"]
        );
    }
}
