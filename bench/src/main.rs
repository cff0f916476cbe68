//! Times chasse and its peers side by side. docs/performance.md explains the method.

mod cipher;
mod contestants;
mod driver;
mod environment;
mod load;
mod options;
mod output;
mod race;
mod results;
mod session;
mod stats;
mod stepper;
mod suites;
mod tier;
mod timing;
mod traffic;
mod verify;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser};

use options::Options;
use session::Session;
use suites::{SUITES, Suite};

/// Times chasse and its peers side by side
#[derive(Parser)]
struct Arguments {
    /// What to run
    #[arg(value_parser = commands())]
    suite: String,

    #[command(flatten)]
    options: Options,

    /// The folder for the JSON, CSV and HTML reports
    #[arg(long, default_value = "target/bench", value_name = "FOLDER")]
    out: PathBuf,

    /// Print each suite's report as a line of JSON, in place of the tables
    #[arg(long)]
    json: bool,
}

fn commands() -> PossibleValuesParser {
    let suites = SUITES.iter().map(|suite| (suite.name, suite.about));
    let others = [
        ("all", "Every suite"),
        (
            "docs",
            "Run nothing: put the reports in --out into docs/performance.md and its charts",
        ),
    ];
    PossibleValuesParser::new(
        suites
            .chain(others)
            .map(|(name, about)| PossibleValue::new(name).help(about)),
    )
}

fn main() -> Result<()> {
    let Arguments {
        suite,
        options,
        out,
        json,
    } = Arguments::parse();
    if suite == "docs" {
        return output::docs::update(&out);
    }
    let suites: Vec<_> = SUITES
        .iter()
        .filter(|known| ["all", known.name].contains(&&*suite))
        .collect();
    refuse_unknown_tables(&suites, &options)?;
    if !options.check {
        output::create_folder(&out)?;
    }

    let (mut checked, mut admitted, mut missing) = (0, BTreeSet::new(), BTreeSet::new());
    for suite in suites {
        let session = Session::run(suite, &options)?;
        let report = &session.report;
        if session.checked > 0 && !options.check {
            let saved = output::save(report, &out);
            if json {
                output::terminal::print_json(report)?;
            } else {
                output::terminal::print(report, options.unit)?;
            }
            eprintln!("Wrote {:?}, and the JSON and CSV beside it.", saved?);
        }
        checked += session.checked;
        missing.extend(output::absences(report));
        admitted.extend(session.admitted.iter().map(|name| name.to_lowercase()));
    }

    missing.iter().for_each(|absence| eprintln!("{absence}"));
    for word in &options.only {
        let is_known = admitted
            .iter()
            .any(|name| name.contains(&word.to_lowercase()));
        ensure!(
            is_known,
            "--only: no contestant in these tables has {word:?} in its name"
        );
    }
    ensure!(checked > 0, "nothing was left to run");
    if options.check {
        ensure!(missing.is_empty(), "the missing contestants went unchecked");
        println!("{checked} outputs agree with an independent implementation.");
    }
    Ok(())
}

fn refuse_unknown_tables(suites: &[&Suite], options: &Options) -> Result<()> {
    let mut names = Vec::new();
    for suite in suites {
        names.extend(Session::table_names(suite, options)?);
    }
    if let Some(unknown) = options.tables.iter().find(|name| !names.contains(name)) {
        bail!(
            "no table is called {unknown:?}; choose from {}",
            names.join(", ")
        );
    }
    Ok(())
}
