//! Rewrites the generated blocks of docs/performance.md, and the charts beside it.
//!
//! A block runs from `<!-- generated: KIND SUITE/TABLE... -->` to `<!-- end -->`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::sheets::{self, ABSENT};
use super::{absences, chart, provenance, targets, write};
use crate::results::{Report, Sheet, Table, Unit};
use crate::suites::SUITES;

const OPENING: &str = "<!-- generated: ";
const CLOSING: &str = "<!-- end -->";
/// The report of instruction counts from an emulated CPU.
const EMULATED: &str = "tiger-lake";

pub fn update(folder: &Path) -> Result<()> {
    let names = SUITES.iter().map(|suite| suite.name).chain([EMULATED]);
    let reports = Reports(
        names
            .map(|name| read(folder, name))
            .collect::<Result<_>>()?,
    );

    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs");
    let path = docs.join("performance.md");
    let page = fs::read_to_string(&path).with_context(|| format!("can't read {path:?}"))?;
    let page = fill(&page, |request| reports.block(request))?;

    let environment = &reports.0[0].environment;
    let footnote = format!(
        "ChaCha20-Poly1305 on one core of {}. {}",
        environment.cpu, environment.options
    );
    let speed = chart::speeds(
        &reports.tables(&["peers/seal", "peers/avx2-seal"]),
        footnote.trim_end(),
    )?;
    write(
        &docs.join("speed.svg"),
        speed.context("the peers report has no seal table to chart")?,
    )?;
    write(&path, page)?;
    println!("Updated docs/performance.md and docs/speed.svg.");
    Ok(())
}

fn read(folder: &Path, name: &str) -> Result<Report> {
    let path = folder.join(name).with_extension("json");
    let json = fs::read(&path)
        .with_context(|| format!("can't read {path:?}, which bench/update-docs.sh writes"))?;
    let report =
        serde_json::from_slice(&json).with_context(|| format!("{path:?} is not a report"))?;
    Ok(Report {
        suite: name.into(),
        ..report
    })
}

fn fill(page: &str, mut block: impl FnMut(&str) -> Result<String>) -> Result<String> {
    let mut parts = page.split(OPENING);
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (request, rest) = part
            .split_once(" -->")
            .context("a block's opening isn't closed")?;
        let (_, prose) = rest
            .split_once(CLOSING)
            .with_context(|| format!("the block {request:?} has no {CLOSING}"))?;
        filled += &format!(
            "{OPENING}{request} -->\n{}\n{CLOSING}{prose}",
            block(request)?
        );
    }
    Ok(filled)
}

struct Reports(Vec<Report>);

impl Reports {
    fn block(&self, request: &str) -> Result<String> {
        let words: Vec<_> = request.split_whitespace().collect();
        let times = |name, unit| {
            self.tables(&[name])
                .first()
                .map(|table| sheets::times(table, &table.extract(), unit))
        };
        let sheet = match words[..] {
            ["machine"] => {
                let facts = provenance(
                    &self
                        .0
                        .iter()
                        .filter(|report| report.suite != EMULATED)
                        .collect::<Vec<_>>(),
                )
                .into_iter()
                .chain(self.0.iter().flat_map(absences));
                return Ok(facts.map(|fact| format!("- {}\n", escape(&fact))).collect());
            }
            ["targets"] => Some(targets::sheet(&self.0)),
            ["ns", name] => times(name, Unit::Ns),
            ["gb", name] => times(name, Unit::Gb),
            ["cycles", name] => times(name, Unit::Cycles),
            ["ratios", ref names @ ..] => ratios(&self.tables(names)),
            ["sheets", ref names @ ..] => {
                let sheets = self.find(names, |report, id| {
                    report.sheets.iter().find(|sheet| sheet.id == id)
                });
                let rows = sheets.iter().flat_map(|sheet| sheet.rows.clone()).collect();
                sheets.first().map(|&first| Sheet {
                    rows,
                    ..first.clone()
                })
            }
            _ => {
                bail!(
                    "the block {request:?} is none of machine, targets, ns, gb, cycles, ratios and sheets"
                )
            }
        };
        Ok(
            sheet.map_or("Not measured on this machine.\n".into(), |sheet| {
                markdown(&sheet)
            }),
        )
    }

    fn tables(&self, names: &[&str]) -> Vec<&Table> {
        self.find(names, Report::table)
    }

    /// Some tables exist only on some CPUs, so an absent one is reported and left out.
    fn find<T>(
        &self,
        names: &[&str],
        within: impl for<'a> Fn(&'a Report, &str) -> Option<&'a T>,
    ) -> Vec<&T> {
        let find = |name: &&str| {
            let found = name.split_once('/').and_then(|(suite, id)| {
                within(self.0.iter().find(|report| report.suite == suite)?, id)
            });
            if found.is_none() {
                eprintln!("Left out {name:?}, which this run doesn't have.");
            }
            found
        };
        names.iter().filter_map(find).collect()
    }
}

/// A line for each of our entries in each table: the fastest tenth's ratio, then the median's.
fn ratios(tables: &[&Table]) -> Option<Sheet> {
    let labels: Vec<_> = tables
        .first()?
        .extract()
        .into_iter()
        .map(|row| &*row.label)
        .collect();
    let mut sheet = Sheet::new("", "", ["Speed ratio"].iter().chain(&labels));
    for table in tables {
        for name in sheets::our_names(table) {
            let ratio = |label: &&str| {
                let cell = table
                    .rows
                    .iter()
                    .find(|row| row.label == *label)?
                    .cell(name)?;
                Some(format!(
                    "{:.2} ({:.2})",
                    cell.fastest_tenth.ratio?.value, cell.median.ratio?.value
                ))
            };
            let subject = name
                .strip_prefix("chasse, ")
                .map_or(table.title.clone(), |form| {
                    format!("{}: {form}", table.title)
                });
            sheet.push(
                [subject].into_iter().chain(
                    labels
                        .iter()
                        .map(|label| ratio(label).unwrap_or(ABSENT.into())),
                ),
            );
        }
    }
    Some(sheet)
}

fn markdown(sheet: &Sheet) -> String {
    let line = |cells: &[String]| {
        format!(
            "| {} |\n",
            cells
                .iter()
                .map(|cell| escape(cell))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let rule: String = (0..sheet.header.len())
        .map(|column| {
            if sheets::is_numeric(sheet, column) {
                "|--:"
            } else {
                "|---"
            }
        })
        .collect();
    format!(
        "{}{rule}|\n{}",
        line(&sheet.header),
        sheet.rows.iter().map(|row| line(row)).collect::<String>()
    )
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if "\\|<>*_`[&".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() {
            ' '
        } else {
            character
        });
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_replaced_and_prose_is_kept() {
        let reports = Reports(vec![crate::output::tests::small_report()]);
        let page = "before\n<!-- generated: ratios peers/seal -->\nstale\n<!-- end -->\nafter\n";
        let filled = fill(page, |request| reports.block(request)).unwrap();
        assert!(
            filled.starts_with(
                "before\n<!-- generated: ratios peers/seal -->\n| Speed ratio | 63 B | 64 B |\n"
            ),
            "{filled}"
        );
        assert!(
            filled.ends_with(") |\n\n<!-- end -->\nafter\n") && !filled.contains("stale"),
            "{filled}"
        );
        assert_eq!(
            fill(&filled, |request| reports.block(request)).unwrap(),
            filled
        );
    }

    #[test]
    fn a_broken_block_is_refused() {
        let reports = Reports(Vec::new());
        for page in [
            "<!-- generated: machine -->\nprose",
            "<!-- generated: bogus -->\n<!-- end -->",
        ] {
            assert!(
                fill(page, |request| reports.block(request)).is_err(),
                "{page}"
            );
        }
    }
}
