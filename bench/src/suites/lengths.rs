//! Every packet length, so that no dip can hide between the usual sizes.

use anyhow::Result;

use super::Suite;
use crate::cipher::Algorithm::ChaCha20Poly1305;
use crate::race::Operation;
use crate::results::{Sheet, Table};
use crate::session::Session;

pub const SUITE: Suite = Suite {
    name: "lengths",
    about: "chasse against the fastest peer at every length from 0 to 2,048 bytes",
    run,
};

/// A smaller lead than this is a draw.
const CLEAR_LEAD: f32 = 1.05;

fn run(session: &mut Session) -> Result<()> {
    let loads = session.sizes(0..=2048);
    for tier in session.tiers(&["avx2"]) {
        for (operation, verb) in Operation::SEAL_AND_OPEN {
            session.race(
                &tier.id(verb),
                &tier.race_title(verb),
                operation,
                &loads,
                &tier.field(ChaCha20Poly1305),
            )?;
        }
    }

    let header = [
        "Work",
        "Lengths",
        "Lowest ratio [95%]",
        "At",
        "Median ratio",
        "Highest",
        "Under 1.05",
        "Under 1",
    ];
    let mut sheet = Sheet::new(
        "summary",
        "chasse's speed over the fastest peer's, across the lengths",
        header,
    );
    sheet
        .rows
        .extend(session.report.tables.iter().filter_map(summarise));
    session.add_sheet(sheet);
    Ok(())
}

fn summarise(table: &Table) -> Option<Vec<String>> {
    let mut leads: Vec<_> = table
        .rows
        .iter()
        .filter_map(|row| Some((row.lead()?, &row.label)))
        .collect();
    leads.sort_by(|a, b| a.0.value.total_cmp(&b.0.value));
    let (&(lowest, place), &(highest, _)) = (leads.first()?, leads.last()?);
    let under = |bound| {
        leads
            .partition_point(|(lead, _)| lead.value < bound)
            .to_string()
    };
    Some(vec![
        table.title.clone(),
        leads.len().to_string(),
        format!(
            "{:.2} [{:.2}, {:.2}]",
            lowest.value, lowest.low, lowest.high
        ),
        place.clone(),
        format!("{:.2}", leads[leads.len() / 2].0.value),
        format!("{:.2}", highest.value),
        under(CLEAR_LEAD),
        under(1.0),
    ])
}
