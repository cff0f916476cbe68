//! Answers a page's requests for figures, in Markdown. docs/benchmark.md lists the requests.

use anyhow::{Result, bail};
use clap::ValueEnum;

use super::sheets;
use crate::results::{ABSENT, Report, Role, Row, Sheet, Table, Unit};
use crate::stats::Statistic;

/// `KIND SUITE/TABLE...; at ROW, ROW; for CONTESTANT; over RIVAL; as NAME, NAME; on CPU`
#[derive(Default)]
struct Request<'a> {
    sources: Vec<&'a str>,
    rows: Vec<&'a str>,
    contestant: Option<&'a str>,
    rival: Option<&'a str>,
    names: Vec<&'a str>,
    /// Part of a CPU's name.
    cpu: &'a str,
}

/// `None` if no CPU has the figures.
pub fn answer(text: &str, reports: &[Report]) -> Result<Option<String>> {
    let mut clauses = text
        .split("; ")
        .map(|it| it.split_once(' ').unwrap_or((it, "")));
    let (kind, sources) = clauses.next().unwrap_or_default();
    let mut request = Request {
        sources: sources.split_whitespace().collect(),
        ..Request::default()
    };
    for clause in clauses {
        match clause {
            ("at", rows) => request.rows = rows.split(", ").collect(),
            ("for", name) => request.contestant = Some(name),
            ("over", name) => request.rival = Some(name),
            ("as", names) => request.names = names.split(", ").collect(),
            ("on", cpu) => request.cpu = cpu,
            (word, _) => bail!("{text:?}: {word:?} is none of at, for, over, as and on"),
        }
    }

    if kind == "gain" {
        return Ok(request.gain(reports));
    }
    let mut blocks = Vec::new();
    for cpu in reports.chunk_by(|a, b| a.environment.cpu == b.environment.cpu) {
        let block = match (kind, Unit::from_str(kind, false)) {
            ("machine", _) => request.machine(cpu),
            ("ratios", _) => request.ratios(cpu).map(markdown),
            ("sheets", _) => request.sheets(cpu).map(markdown),
            (_, Ok(unit)) => request.times(cpu, unit).map(markdown),
            _ => bail!("{text:?} is none of gain, machine, ratios, sheets, ns, gb and cycles"),
        };
        blocks.extend(block.map(|block| (&cpu[0].environment.cpu, block)));
    }
    // The other kinds name their CPU themselves.
    let needs_name = kind == "sheets" && blocks.len() > 1;
    let text = |(cpu, block): &(&String, String)| match needs_name {
        true => format!("\nOn {}:\n\n{block}", escape(cpu)),
        false => format!("\n{block}"),
    };
    Ok((!blocks.is_empty()).then(|| blocks.iter().map(text).collect::<String>() + "\n"))
}

impl Request<'_> {
    /// Each source's report and table name, with the source's place in the request.
    fn find<'r>(&self, reports: &'r [Report]) -> Vec<(usize, &'r Report, &str)> {
        let mut found = Vec::new();
        for (place, source) in self.sources.iter().enumerate() {
            let (suite, id) = source.split_once('/').unwrap_or((source, ""));
            let reports = reports
                .iter()
                .filter(|it| it.suite == suite && it.environment.cpu.contains(self.cpu));
            found.extend(reports.map(|report| (place, report, id)));
        }
        found
    }

    /// Some tables exist only on some CPUs, so an absent one is left out.
    fn tables<'r>(&self, reports: &'r [Report]) -> Vec<(usize, &'r Table)> {
        let table = |(place, report, id): (_, &'r Report, _)| Some((place, report.table(id)?));
        self.find(reports).into_iter().filter_map(table).collect()
    }

    fn rows<'t>(&self, table: &'t Table) -> Vec<&'t Row> {
        let is_chosen = |row: &&Row| self.rows.is_empty() || self.rows.contains(&&*row.label);
        table.rows.iter().filter(is_chosen).collect()
    }

    fn contestants<'t>(&'t self, table: &'t Table) -> Vec<&'t str> {
        (self.contestant).map_or_else(|| sheets::names_in(table, Role::Ours), |name| vec![name])
    }

    /// The range of the median ratios, over every CPU, table, row and contestant.
    fn gain(&self, reports: &[Report]) -> Option<String> {
        let mut leads = Vec::new();
        for (_, table) in self.tables(reports) {
            for name in self.contestants(table) {
                let lead = |row: &Row| row.lead(name, self.rival, Statistic::Median);
                leads.extend(self.rows(table).into_iter().filter_map(lead));
            }
        }
        leads.sort_by(f32::total_cmp);
        let text = |&lead: &f32| format!("{lead:.*}", if lead < 2.0 { 2 } else { 1 });
        let mut ends = vec![text(leads.first()?), text(leads.last()?)];
        ends.dedup();
        Some(ends.join("–") + "×")
    }

    fn machine(&self, cpu: &[Report]) -> Option<String> {
        let reports: Vec<_> = self.find(cpu).iter().map(|found| found.1).collect();
        let item = |fact: &String| format!("- {}\n", escape(fact));
        (!reports.is_empty()).then(|| sheets::provenance(&reports).iter().map(item).collect())
    }

    /// A line for each of our entries in each table.
    fn ratios(&self, cpu: &[Report]) -> Option<Sheet> {
        let (tables, mut labels) = (self.tables(cpu), self.rows.clone());
        for row in tables.iter().flat_map(|(_, table)| self.rows(table)) {
            labels.extend((!labels.contains(&&*row.label)).then_some(&*row.label));
        }
        let mut sheet = Sheet::across("", "", &cpu[0].environment.cpu, labels.iter());
        for (place, table) in tables {
            let title = self.names.get(place).copied().unwrap_or(&table.title);
            let names = self.contestants(table);
            for &name in &names {
                let ratio = |label: &&str| {
                    let row = table.rows.iter().find(|row| row.label == *label);
                    row.and_then(|row| sheets::both_ratios(row, name, self.rival))
                };
                let subject = match names.len() {
                    1 => title.into(),
                    _ => format!("{title}: {}", name.trim_start_matches("chasse, ")),
                };
                let cells = labels.iter().map(ratio);
                sheet.push(&subject, cells.map(|cell| cell.unwrap_or(ABSENT.into())));
            }
        }
        (!sheet.rows.is_empty()).then_some(sheet)
    }

    fn times(&self, cpu: &[Report], unit: Unit) -> Option<Sheet> {
        let table = self.tables(cpu).first()?.1;
        let mut sheet = sheets::times(table, &self.rows(table), unit);
        sheet.header[0] += &format!(" on {}", cpu[0].environment.cpu);
        Some(sheet)
    }

    /// The sheets' rows under the first one's header.
    fn sheets(&self, cpu: &[Report]) -> Option<Sheet> {
        let found = self.find(cpu).into_iter();
        let sheets =
            found.filter_map(|(_, report, id)| report.sheets.iter().find(|it| it.id == id));
        sheets.cloned().reduce(|mut first, next| {
            first.rows.extend(next.rows);
            first
        })
    }
}

fn markdown(sheet: Sheet) -> String {
    let line = |cells: &Vec<String>| {
        let cells: Vec<_> = cells.iter().map(|cell| escape(cell)).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let rule = |column| ["|---", "|--:"][usize::from(sheets::is_numeric(&sheet, column))];
    let rule: String = (0..sheet.header.len()).map(rule).collect();
    let rows: String = sheet.rows.iter().map(line).collect();
    format!("{}{rule}|\n{rows}", line(&sheet.header))
}

fn escape(text: &str) -> String {
    let escape = |character: char| match character {
        '\\' | '|' | '<' | '>' | '*' | '_' | '`' | '[' | '&' => format!("\\{character}"),
        _ if character.is_control() => " ".into(),
        _ => character.into(),
    };
    text.chars().map(escape).collect()
}

#[test]
fn ratios_are_medians_and_a_gain_spans_the_cpus() {
    let reports = [("A|B", 30.0), ("C", 15.0)].map(|(cpu, rings)| {
        let mut report = crate::suites::small_report();
        report.environment.cpu = cpu.into();
        for (cell, ns) in report.tables[0].rows[1].cells.iter_mut().zip([10.0, rings]) {
            (cell.median.ns.value, cell.fastest_tenth.ns.value) = (ns, ns - 5.0);
        }
        report
    });
    let answer = |text| answer(text, &reports).unwrap();
    assert_eq!(answer("gain peers/seal; at 64 B").unwrap(), "1.50–3.0×");
    assert_eq!(answer("gain peers/seal; at 64 B; on C").unwrap(), "1.50×");
    let inverse = answer("gain peers/seal; at 64 B; for ring; over chasse");
    assert_eq!(inverse.unwrap(), "0.33–0.67×");
    let tables = answer("ratios peers/none peers/seal; at 64 B; as No, Seal").unwrap();
    assert!(tables.starts_with("\n| A\\|B | 64 B |\n|---|--:|\n| Seal | 3.00 (5.00) |\n\n| C |"));
    assert_eq!(answer("gb peers/none"), None);
    assert!(self::answer("bogus", &reports).is_err());
}
