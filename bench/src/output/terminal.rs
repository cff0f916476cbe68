//! Prints a report as aligned text.

use std::io::{self, Write};

use super::{provenance, sheets};
use crate::results::{Report, Sheet, Unit};

/// More sizes than this continue in another block.
const MOST_COLUMNS: usize = 11;

pub fn print(report: &Report, unit: Unit) -> io::Result<()> {
    forgive_closed_pipe(write(&mut io::stdout().lock(), report, unit))
}

pub fn print_json(report: &Report) -> io::Result<()> {
    forgive_closed_pipe(writeln!(io::stdout(), "{}", serde_json::to_string(report)?))
}

/// As after `| head`. The files are written anyway.
fn forgive_closed_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn write(out: &mut impl Write, report: &Report, unit: Unit) -> io::Result<()> {
    writeln!(
        out,
        "\n{}\n{}",
        report.about,
        provenance(&[report]).join("\n")
    )?;
    writeln!(
        out,
        "Times are the mean of the fastest tenth. A ratio above 1 means faster."
    )?;
    for table in &report.tables {
        for rows in table.extract().chunks(MOST_COLUMNS) {
            write_sheet(out, &sheets::times_and_ratios(table, rows, unit))?;
        }
    }
    report
        .sheets
        .iter()
        .try_for_each(|sheet| write_sheet(out, sheet))?;
    writeln!(out)
}

fn write_sheet(out: &mut impl Write, sheet: &Sheet) -> io::Result<()> {
    writeln!(out, "\n[{}] {}", sheet.id, sheet.title)?;
    let lines = || [&sheet.header].into_iter().chain(&sheet.rows);
    let width = |column: usize| {
        lines()
            .map(|line| line[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let columns: Vec<_> = (0..sheet.header.len())
        .map(|column| (width(column), sheets::is_numeric(sheet, column)))
        .collect();
    for line in lines() {
        let pad = |(cell, &(width, is_numeric))| {
            if is_numeric {
                format!("{cell:>width$}")
            } else {
                format!("{cell:width$}")
            }
        };
        let cells: Vec<_> = line.iter().zip(&columns).map(pad).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
