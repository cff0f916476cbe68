//! Lays timings out as tables of text, with a column for each size.

use super::figure;
use crate::results::{Cell, Role, Row, Sheet, Table, Unit};
use crate::stats::{Estimate, Statistic};

pub const ABSENT: &str = "–";

fn line(
    name: String,
    rows: &[&Row],
    contestant: &str,
    text: impl Fn(&Row, &Cell) -> Option<String>,
) -> Vec<String> {
    let cells = rows
        .iter()
        .map(|row| row.cell(contestant).and_then(|cell| text(row, cell)));
    [name]
        .into_iter()
        .chain(cells.map(|cell| cell.unwrap_or(ABSENT.into())))
        .collect()
}

/// What a table's ratios are against, if it has any.
pub fn yardstick(table: &Table) -> Option<&str> {
    let peers: Vec<_> = table
        .contestants()
        .into_iter()
        .filter(|&(_, role)| role == Role::Peer)
        .collect();
    match peers[..] {
        [] => None,
        [(only, _)] => Some(only),
        _ => Some("fastest peer"),
    }
}

pub fn our_names(table: &Table) -> Vec<&str> {
    let ours = table
        .contestants()
        .into_iter()
        .filter(|&(_, role)| role == Role::Ours);
    ours.map(|(name, _)| name).collect()
}

/// Each contestant's fastest tenth.
pub fn times(table: &Table, rows: &[&Row], unit: Unit) -> Sheet {
    let header = [unit.name()]
        .into_iter()
        .chain(rows.iter().map(|row| &*row.label));
    let mut sheet = Sheet::new(&table.id, &table.title, header);
    for (name, _) in table.contestants() {
        let text = |row: &Row, cell: &Cell| {
            Some(figure(
                unit.convert(cell.fastest_tenth.ns, row, table)?.value,
            ))
        };
        sheet.rows.push(line(name.into(), rows, name, text));
    }
    sheet
}

/// `times`, and then the speed of each of our entries over the fastest peer's.
pub fn times_and_ratios(table: &Table, rows: &[&Row], unit: Unit) -> Sheet {
    let mut sheet = times(table, rows, unit);
    let Some(yardstick) = yardstick(table) else {
        return sheet;
    };
    for name in our_names(table) {
        let ratio =
            |cell: &Cell, statistic| Some(format!("{:.2}", cell.figures(statistic).ratio?.value));
        let interval = |cell: &Cell| {
            cell.fastest_tenth
                .ratio
                .map(|ratio| format!("{:.2}–{:.2}", ratio.low, ratio.high))
        };
        sheet.rows.extend([
            line(
                format!("speed of {name} ÷ {yardstick}"),
                rows,
                name,
                |_, cell| ratio(cell, Statistic::FastestTenth),
            ),
            line("  95% interval".into(), rows, name, |_, cell| {
                interval(cell)
            }),
            line("  by the medians".into(), rows, name, |_, cell| {
                ratio(cell, Statistic::Median)
            }),
        ]);
    }
    sheet
}

/// Both statistics in every unit, with their intervals.
pub fn details(table: &Table) -> Sheet {
    let header = ["Size", "Contestant", "Statistic"]
        .into_iter()
        .chain(Unit::ALL.map(Unit::name))
        .chain(["ratio", "rounds"]);
    let mut sheet = Sheet::new(&table.id, &table.title, header);
    let text = |estimate: Option<Estimate>| {
        estimate.map_or(ABSENT.into(), |e| {
            format!(
                "{} [{}, {}]",
                figure(e.value),
                figure(e.low),
                figure(e.high)
            )
        })
    };
    for row in table.extract() {
        for cell in &row.cells {
            for statistic in Statistic::BOTH {
                let figures = cell.figures(statistic);
                let units = Unit::ALL.map(|unit| text(unit.convert(figures.ns, row, table)));
                let labels = [&row.label, &cell.name, statistic.name()].map(String::from);
                sheet.push(
                    labels
                        .into_iter()
                        .chain(units)
                        .chain([text(figures.ratio), row.rounds.to_string()]),
                );
            }
        }
    }
    sheet
}

/// Whether a column holds figures, which align to the right.
pub fn is_numeric(sheet: &Sheet, column: usize) -> bool {
    let is_figure = |cell: &String| {
        cell == ABSENT || cell.starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c))
    };
    column > 0 && sheet.rows.iter().all(|row| is_figure(&row[column]))
}
