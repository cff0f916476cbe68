//! Counts and estimates for CPUs that aren't at hand. Nothing is timed, so the machine may be busy.

use std::env;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::environment::{crate_version, in_cache, in_checkout, output_of};
use crate::results::{Report, Sheet};
use crate::session::{Session, Suite};

pub const SUITE: Suite = Suite {
    name: "emulated",
    about: "Instruction counts under qemu and Bochs, and llvm-mca's estimates",
    run,
};

pub const CORTEX_M4: Suite = Suite {
    name: "cortex-m4",
    about: "Flash and stack on an emulated Cortex-M4",
    run: cortex_m4,
};

fn leave_the_host_out(session: &mut Session) {
    session.report.environment.cpu = "emulated".into();
    session.report.environment.backends.clear();
}

fn run(session: &mut Session) -> Result<()> {
    leave_the_host_out(session);
    for target in ["aarch64", "armv7", "avx512"] {
        if session.wants(target) {
            let text = output_of(script("scripts/estimate").arg(target))?;
            add_printed(session, target, &text);
        }
    }
    if session.wants("tiger-lake") {
        output_of(&mut script("scripts/emulation/bochs-setup"))?;
        let mut bochs = script("scripts/emulation/bochs-run");
        bochs.env("BOCHS_FILE", in_cache("bench-peers/lib/libcrypto.so"));
        bochs.arg("tigerlake").arg(env::current_exe()?);
        bochs.args("widths --json --out=/tmp --only=avx512ifma,OpenSSL".split(' '));
        let text = output_of(bochs.arg("--tables=chacha20-instructions,seal-instructions"))?;
        let json = text.lines().find(|line| line.starts_with('{'));
        let guest: Report = serde_json::from_str(json.context("Bochs gave no report")?)?;
        session.report.versions.extend(guest.versions);
        session.report.sheets.extend(guest.sheets);
    }
    session.note_version(format!("ring {}", crate_version("ring")));
    session.checked = session.report.sheets.len();
    Ok(())
}

fn cortex_m4(session: &mut Session) -> Result<()> {
    leave_the_host_out(session);
    if session.wants("sizes") {
        let header = ["Profile", "Flash, bytes", "Stack, bytes"];
        let mut sheet = Sheet::new("sizes", "Sealing and opening on a Cortex-M4", header);
        // "cortex-m4, small profile: ...; 4014 bytes of flash, 716 of stack"
        for line in output_of(&mut script("scripts/emulation/cortex-m4"))?.lines() {
            let sizes = line.split(' ').filter_map(|word| word.parse::<u32>().ok());
            sheet.push(line.split(' ').nth(1).unwrap_or_default(), sizes);
        }
        sheet.rows.retain(|row| row.len() == header.len());
        ensure!(!sheet.rows.is_empty(), "the Cortex-M4 reported no sizes");
        session.add_sheet(sheet);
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
        let cells = |line: &str| line.split('|').map(|it| it.trim().to_owned()).collect();
        let mut rows = table.lines().map(|line| cells(line.trim_matches('|')));
        let header: Vec<_> = rows.next().unwrap_or_default();
        let mut sheet = Sheet::new(&id.to_lowercase(), title, header);
        sheet.rows.extend(rows.skip(1));
        session.add_sheet(sheet);
    }
}
