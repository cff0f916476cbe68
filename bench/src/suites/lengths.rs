//! Every packet length, so that no dip can hide between the usual sizes.

use anyhow::Result;

use crate::cipher::Algorithm::ChaCha20Poly1305;
use crate::driver::SEAL_AND_OPEN;
use crate::results::{Row, Sheet};
use crate::session::{Session, Suite};

pub const SUITE: Suite = Suite {
    name: "lengths",
    about: "chasse against the fastest peer at every length from 0 to 2,048 bytes",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    let loads = session.sizes(0..=2048);
    for tier in session.tiers(&["avx2"]) {
        for (work, verb) in SEAL_AND_OPEN {
            session.contest(&tier, (verb, verb), work, &loads, ChaCha20Poly1305)?;
        }
    }

    let header = "Work,Lengths,Lowest ratio [95%],At,Median ratio,Highest,Under 1.05,Under 1";
    let title = "chasse's speed over the fastest peer's, across the lengths";
    let mut sheet = Sheet::new("summary", title, header.split(','));
    for table in &session.report.tables {
        let lead = |row: &Row| Some((row.cell("chasse")?.median.ratio?, row.label.clone()));
        let mut leads: Vec<_> = table.rows.iter().filter_map(lead).collect();
        leads.sort_by(|a, b| a.0.value.total_cmp(&b.0.value));
        let Some((lowest, place)) = leads.first() else {
            continue;
        };
        let under = |bound| leads.partition_point(|(lead, _)| lead.value < bound);
        let cells = [
            leads.len().to_string(),
            format!(
                "{:.2} [{:.2}, {:.2}]",
                lowest.value, lowest.low, lowest.high
            ),
            place.clone(),
            format!("{:.2}", leads[leads.len() / 2].0.value),
            format!("{:.2}", leads[leads.len() - 1].0.value),
            under(1.05).to_string(),
            under(1.0).to_string(),
        ];
        sheet.push(&table.title, cells);
    }
    session.add_sheet(sheet);
    Ok(())
}
