//! Counts and estimates for CPUs that aren't at hand. Nothing is timed, so the machine may be busy.

use std::env;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::environment::{in_cache, in_checkout, output_of};
use crate::results::{Report, Sheet};
use crate::session::{Session, Suite};

pub const SUITE: Suite = Suite {
    name: "emulated",
    about: "Instruction counts under qemu and Bochs, and llvm-mca's estimates",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    session.report.environment.cpu = "emulated".into();
    session.report.environment.backends.clear();
    for target in ["aarch64", "armv7", "avx512"] {
        if session.wants(target) {
            let text = output_of(script("scripts/estimate").arg(target))?;
            add_printed(session, target, &text);
        }
    }
    if session.wants("cortex-m4") {
        let header = ["Profile", "Flash, bytes", "Stack, bytes"];
        let mut sheet = Sheet::new("cortex-m4", "Sealing and opening on a Cortex-M4", header);
        for line in output_of(&mut script("scripts/emulation/cortex-m4"))?.lines() {
            let words: Vec<_> = line.split(' ').collect();
            if let [
                _,
                profile,
                "profile:",
                ..,
                flash,
                "bytes",
                "of",
                "flash,",
                stack,
                _,
                _,
            ] = words[..]
            {
                sheet.push(profile, [flash, stack]);
            }
        }
        ensure!(!sheet.rows.is_empty(), "the Cortex-M4 reported no sizes");
        session.add_sheet(sheet);
    }
    if session.wants("tiger-lake") {
        output_of(&mut script("scripts/emulation/bochs-setup"))?;
        let mut bochs = script("scripts/emulation/bochs-run");
        bochs.env("BOCHS_FILE", in_cache("bench-peers/lib/libcrypto.so"));
        bochs.arg("tigerlake").arg(env::current_exe()?);
        bochs.args([
            "widths",
            "--json",
            "--out=/tmp",
            "--only=avx512ifma,OpenSSL",
        ]);
        let text = output_of(bochs.arg("--tables=chacha20-instructions,seal-instructions"))?;
        let json = text.lines().find(|line| line.starts_with('{'));
        let guest: Report = serde_json::from_str(json.context("Bochs gave no report")?)?;
        session.report.versions.extend(guest.versions);
        session.report.sheets.extend(guest.sheets);
    }
    session.checked = session.report.sheets.len();
    Ok(())
}

fn script(path: &str) -> Command {
    eprintln!("{path}");
    Command::new(in_checkout(path))
}

/// Takes the titled Markdown tables that scripts/estimate prints, as TARGET-instructions and
/// TARGET-cycles after the first words of their titles.
fn add_printed(session: &mut Session, target: &str, text: &str) {
    let paragraphs: Vec<_> = text.split("\n\n").collect();
    for [title, table] in paragraphs.as_chunks().0 {
        let id = format!("{target}-{}", title.split(' ').next().unwrap_or_default());
        let mut lines = table
            .lines()
            .map(|line| line.trim_matches('|').split('|').map(str::trim));
        let mut sheet = Sheet::new(
            &id.to_lowercase(),
            title,
            lines.next().into_iter().flatten(),
        );
        sheet.rows = lines
            .skip(1)
            .map(|cells| cells.map(String::from).collect())
            .collect();
        session.add_sheet(sheet);
    }
}
