//! `chasse completions` and `chasse man`.

use std::io;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::args::Cli;
use crate::error::Result;
use crate::output;

pub fn completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "chasse", &mut script);
    output::print(&script)
}

/// One page for everything, where `clap_mangen` would make one for each subcommand.
pub fn man_page() -> Result<()> {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let man = Man::new(program.clone());
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    for command in program.get_subcommands() {
        let title = format!("CHASSE {}", command.get_name().to_uppercase());
        let about = command
            .get_about()
            .map(ToString::to_string)
            .unwrap_or_default();
        Roff::new()
            .control("SH", [&*title])
            .text([roman(about)])
            .to_writer(&mut page)?;

        let (man, mut sections) = (Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        let subsections = String::from_utf8_lossy(&sections).replace("\n.SH ", "\n.SS ");
        page.extend(subsections.bytes());
        render_after_help(command, "SS", &mut page)?;
    }
    render_after_help(&program, "SH", &mut page)?;
    output::print(&page)
}

/// Each paragraph becomes a section, titled by its first line, with its columns kept.
fn render_after_help(command: &Command, level: &str, page: &mut Vec<u8>) -> io::Result<()> {
    let text = command
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let mut roff = Roff::new();
    for (title, body) in text
        .split("\n\n")
        .filter_map(|paragraph| paragraph.split_once(":\n"))
    {
        roff.control(level, [&*title.to_uppercase()])
            .control("nf", []);
        for line in body.lines() {
            roff.text([roman(line.trim_start())]);
        }
        roff.control("fi", []);
    }
    roff.to_writer(page)
}
