//! Puts the recorded results into the README, two pages in docs/ and the chart.
//!
//! A block runs from `<!-- generated: NAME -->` to `<!-- end -->`.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};

use super::{chart, figures, markdown, record, sheets};
use crate::contestants::peer_names;
use crate::environment::in_checkout;
use crate::results::{Report, Sheet};

const PAGES: [&str; 3] = ["README.md", "docs/performance.md", "docs/experiments.md"];
const OPENING: &str = "<!-- generated: ";
const CLOSING: &str = "<!-- end -->";

/// With `only_check`, changes nothing, and fails if a page is stale.
pub fn update(only_check: bool) -> Result<()> {
    let reports = record::all()?;
    let (mut files, mut faults) = (Vec::new(), Vec::new());
    for path in PAGES.map(in_checkout) {
        let page = fill(&fs::read_to_string(&path)?, |name| {
            block(name, &reports).with_context(|| format!("no figure is called {name:?}"))
        });
        files.push((page.with_context(|| format!("in {path:?}"))?, path));
    }

    let peers = reports.iter().filter(|report| report.suite == "peers");
    let panels = peers.filter_map(|it| Some((it.table("seal")?, it.environment.common_name())));
    let footnote = "Sealing with ChaCha20-Poly1305 on one core; medians";
    let speed = chart::speeds(&panels.collect::<Vec<_>>(), footnote)?;
    files.extend(speed.map(|svg| (svg, in_checkout("docs/speed.svg"))));

    for (text, path) in files {
        if fs::read_to_string(&path).is_ok_and(|old| old == text) {
            continue;
        } else if only_check {
            faults.push(format!("{path:?} is stale: run bench/update-docs.sh docs"));
        } else {
            fs::write(&path, text).with_context(|| format!("can't write {path:?}"))?;
            println!("Updated {path:?}.");
        }
    }
    faults.iter().for_each(|fault| eprintln!("{fault}"));
    ensure!(faults.is_empty(), "the docs don't match bench/results");
    Ok(())
}

fn block(name: &str, reports: &[Report]) -> Option<String> {
    let sheet = match name {
        "headline" => transposed(&figures::table("messages", reports)?),
        "machines" => machines(reports),
        "claims" => recorded_sheets(reports, &["widths", "aes", "ciphers"], "claims")?,
        "aarch64" => recorded_sheets(reports, &["emulated"], "aarch64-instructions")?,
        "cortex-m4" => recorded_sheets(reports, &["cortex-m4"], "sizes")?,
        "libraries" => {
            let peers = reports.iter().filter(|it| it.suite == "peers");
            let versions = peers.flat_map(|it| &it.versions);
            let rivals = versions.filter(|it| !it.starts_with("chasse "));
            return Some(sheets::libraries(rivals));
        }
        _ => match figures::table(name, reports) {
            Some(sheet) => sheet,
            None => return figures::range(name, reports),
        },
    };
    Some(format!("\n{}\n", markdown::table(&sheet)))
}

fn transposed(sheet: &Sheet) -> Sheet {
    let column = |index: usize| sheet.rows.iter().map(move |row| &row[index]);
    let mut transposed = Sheet::across("", "", "", column(0));
    for (index, name) in sheet.header.iter().enumerate().skip(1) {
        transposed.push(name, column(index));
    }
    transposed
}

fn machines(reports: &[Report]) -> Sheet {
    let mut sheet = Sheet::new(
        "",
        "",
        [
            "CPU",
            "Back end",
            "Recorded at commits",
            "Libraries left out",
        ],
    );
    for cpu in figures::by_cpu(reports) {
        let commits = BTreeSet::from_iter(cpu.iter().map(|it| &*it.environment.commit));
        let (it, commits) = (&cpu[0].environment, Vec::from_iter(commits).join(", "));
        let timed = || cpu.iter().flat_map(|report| &report.versions);
        let is_left_out = |peer: &&str| !timed().any(|version| version.starts_with(peer));
        let left_out = Vec::from_iter(peer_names().filter(is_left_out)).join(", ");
        sheet.push(it.common_name(), [&it.backends[0], &commits, &left_out]);
    }
    sheet
}

/// The sheet `id` of each suite, from the first CPU that has it, as one table.
fn recorded_sheets(reports: &[Report], suites: &[&str], id: &str) -> Option<Sheet> {
    let sheet = |suite: &&str| {
        let report = reports.iter().find(|report| report.suite == *suite)?;
        report.sheets.iter().find(|sheet| sheet.id == id).cloned()
    };
    let sheets: Vec<_> = suites.iter().map(sheet).collect::<Option<_>>()?;
    sheets.into_iter().reduce(|mut first, next| {
        first.rows.extend(next.rows);
        first
    })
}

fn fill(page: &str, mut block: impl FnMut(&str) -> Result<String>) -> Result<String> {
    let mut parts = page.split(OPENING);
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once(" -->").context("a marker isn't closed")?;
        let unended = || format!("the block {name:?} has no {CLOSING}");
        let (_, prose) = rest.split_once(CLOSING).with_context(unended)?;
        filled += &format!("{OPENING}{name} -->{}{CLOSING}{prose}", block(name)?);
    }
    Ok(filled)
}

#[test]
fn blocks_are_replaced_prose_is_kept_and_a_broken_block_is_refused() {
    let fill = |page: &str| fill(page, |name| Ok(name.to_uppercase()));
    let page = |figure| format!("It is {OPENING}b c -->{figure}{CLOSING}.\n");
    assert_eq!(fill(&page("stale")).unwrap(), page("B C"));
    assert!(fill("<!-- generated: cpu -->\nprose").is_err());
}
