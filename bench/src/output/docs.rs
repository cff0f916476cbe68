//! Puts the recorded results into the README, the pages in docs/ and the chart.
//!
//! A block runs from `<!-- generated: REQUEST -->` to `<!-- end -->`; `blocks` has the requests.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::{blocks, chart, record};
use crate::environment::in_checkout;

const OPENING: &str = "<!-- generated: ";
const CLOSING: &str = "<!-- end -->";
const UNRECORDED: &str = "(not recorded)";

/// With `only_check`, changes nothing, and fails if a page is stale or a block has no figures.
pub fn update(only_check: bool) -> Result<()> {
    let reports = record::all()?;
    let mut paths = vec![in_checkout("README.md")];
    for file in fs::read_dir(in_checkout("docs"))? {
        paths.push(file?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|it| it == "md"));

    let (mut files, mut faults) = (Vec::new(), Vec::new());
    for path in paths {
        let page = fill(&fs::read_to_string(&path)?, |request| {
            Ok(blocks::answer(request, &reports)?.unwrap_or_else(|| {
                faults.push(format!("{path:?}: nothing is recorded for {request:?}"));
                UNRECORDED.into()
            }))
        });
        files.push((page.with_context(|| format!("in {path:?}"))?, path));
    }

    let peers = reports.iter().filter(|report| report.suite == "peers");
    let panels = peers.filter_map(|it| Some((it.table("seal")?, &*it.environment.cpu)));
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
    ensure!(
        faults.is_empty() || !only_check,
        "the docs don't match bench/results"
    );
    Ok(())
}

fn fill(page: &str, mut answer: impl FnMut(&str) -> Result<String>) -> Result<String> {
    let mut parts = page.split(OPENING);
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        // A page may show a marker as code.
        if filled.ends_with('`') {
            filled += &format!("{OPENING}{part}");
            continue;
        }
        let (request, rest) = part.split_once(" -->").context("a marker isn't closed")?;
        let unended = || format!("the block {request:?} has no {CLOSING}");
        let (_, prose) = rest.split_once(CLOSING).with_context(unended)?;
        filled += &format!("{OPENING}{request} -->{}{CLOSING}{prose}", answer(request)?);
    }
    Ok(filled)
}

#[test]
fn blocks_are_replaced_prose_is_kept_and_a_broken_block_is_refused() {
    let fill = |page: &str| fill(page, |request| Ok(request.to_uppercase()));
    let page = |figure| format!("`{OPENING}a -->` is {OPENING}b c -->{figure}{CLOSING}.\n");
    assert_eq!(fill(&page("stale")).unwrap(), page("B C"));
    assert!(fill("<!-- generated: cpu -->\nprose").is_err());
}
