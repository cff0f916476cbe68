//! Lays timings out as tables of text, with a column for each size.

use crate::results::{ABSENT, Report, Role, Row, Sheet, Table, Unit, figure};
use crate::stats::{Estimate, Statistic};

pub const LEGEND: &str = "Times are medians. A ratio above 1 means faster: the first is by the \
    medians, and the one in brackets by the fastest tenth of the timings.";

fn names_in(table: &Table, role: Role) -> Vec<&str> {
    let name = |(name, its_role)| (its_role == role).then_some(name);
    table.contestants().into_iter().filter_map(name).collect()
}

fn cells(rows: &[&Row], text: impl Fn(&Row) -> Option<String>) -> Vec<String> {
    (rows.iter().map(|row| text(row).unwrap_or(ABSENT.into()))).collect()
}

/// By the medians, and in brackets by the fastest tenth.
fn both_ratios(row: &Row, name: &str) -> Option<String> {
    let [fastest, median] = Statistic::BOTH.map(|statistic| row.lead(name, None, statistic));
    Some(format!("{:.2} ({:.2})", median?, fastest?))
}

/// Each contestant's medians, and the clocks that it ran at.
fn times(table: &Table, rows: &[&Row], unit: Unit) -> Sheet {
    let labels = rows.iter().map(|row| &*row.label);
    let labels = labels.chain(table.ghz.map(|_| "GHz"));
    let mut sheet = Sheet::across(&table.id, &table.title, unit.name(), labels);
    for (name, _) in table.contestants() {
        let mut line = cells(rows, |row| {
            let cell = row.cell(name)?;
            Some(figure(unit.convert(cell.median.ns, row, cell)?.value))
        });
        let mut clocks: Vec<_> = rows.iter().filter_map(|row| row.cell(name)?.ghz).collect();
        clocks.sort_by(f32::total_cmp);
        line.extend(table.ghz.map(|_| match clocks[..] {
            [low, .., high] if high > 1.08 * low => format!("{low:.1}–{high:.1}"),
            [] => ABSENT.into(),
            _ => format!("{:.2}", clocks[clocks.len() / 2]),
        }));
        sheet.push(name, line);
    }
    sheet
}

/// `times`, and then the speed of each of our entries over the fastest peer's.
pub fn times_and_ratios(table: &Table, rows: &[&Row], unit: Unit) -> Sheet {
    let mut sheet = times(table, rows, unit);
    let yardstick = match names_in(table, Role::Peer)[..] {
        [] => return sheet,
        [only] => only,
        _ => "fastest peer",
    };
    for name in names_in(table, Role::Ours) {
        let interval = |row: &Row| {
            let ratio = row.cell(name)?.median.ratio?;
            Some(format!("{:.2}–{:.2}", ratio.low, ratio.high))
        };
        let ratios = cells(rows, |row| both_ratios(row, name));
        sheet.push(&format!("speed of {name} ÷ {yardstick}"), ratios);
        sheet.push("  95% interval of the first", cells(rows, interval));
    }
    let width = sheet.header.len();
    (sheet.rows.iter_mut()).for_each(|row| row.resize(width, ABSENT.into()));
    sheet
}

/// Both statistics in every unit, with their intervals.
pub fn details(table: &Table) -> Sheet {
    let header = "Size,Contestant,Statistic,ns,GB/s,cycles/B,ratio,rounds".split(',');
    let mut sheet = Sheet::new(&table.id, &table.title, header);
    let text = |estimate: Estimate| {
        let [value, low, high] = estimate.parts().map(figure);
        // A recorded report keeps no intervals.
        match estimate.low < estimate.high {
            true => format!("{value} [{low}, {high}]"),
            false => value,
        }
    };
    for row in table.extract() {
        for (cell, statistic, estimates) in row.estimates() {
            let mut line = vec![cell.name.clone(), statistic.name().into()];
            line.extend(estimates.map(|it| it.map_or(ABSENT.into(), text)));
            line.push(row.rounds.to_string());
            sheet.push(&row.label, line);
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

/// The facts that a reader needs to judge or repeat a run.
pub fn provenance(report: &Report) -> Vec<String> {
    let it = &report.environment;
    let (cpu, cores, backends) = (&it.cpu, it.cores, it.backends.join(", "));
    let mut lines = vec![format!("CPU: {cpu}, {cores} cores. Back ends: {backends}.")];
    lines.retain(|_| !backends.is_empty());

    let facts = [
        ("", &it.compiler),
        (", at commit ", &it.commit),
        (", with ", &it.options),
    ];
    let facts = facts.iter().filter(|(_, fact)| !fact.is_empty());
    let build: String = facts.map(|(lead, fact)| format!("{lead}{fact}")).collect();
    lines.push(format!("Built by {build}."));
    lines.push(format!("Libraries: {}.", libraries(&report.versions)));
    lines
}

pub fn libraries<'a>(versions: impl IntoIterator<Item = &'a String>) -> String {
    let mut versions = Vec::from_iter(versions.into_iter().cloned());
    versions.sort_by_key(|version| version.to_lowercase());
    versions.dedup();
    versions.join(", ")
}
