//! `chasse keygen`.

use std::path::PathBuf;

use super::{check_standard_input, choose_destination};
use crate::args::{Keygen, Target};
use crate::error::{Error, Result, Status};
use crate::keys::identities::{self, Public};
use crate::keys::own;
use crate::keys::passphrase::Passphrases;
use crate::output::{Content, Destination};
use crate::terminal;

pub fn run(args: &Keygen) -> Result<()> {
    if args.to_recipients {
        return print_recipients(args);
    }
    let recipient = match (args.default, args.output.as_deref()) {
        (true, None) => own::create(&own::path()?, args.pq)?,
        (true, Some(_)) => {
            let cause = "--default and -o both say where the key goes";
            return Err(Error::new(Status::Usage, cause, "leave one out"));
        }
        (false, path) => {
            let output = Destination::new(path, false, Content::SecretKey)?.open()?;
            if output.is_exposed() {
                terminal::notice(
                    "warning: other users can read this key's file; -o makes a private one",
                );
            }
            let is_shown = output.is_terminal();
            let (text, recipient) = identities::generate(args.pq);
            output.commit_all(text.as_bytes())?;
            if is_shown {
                return Ok(());
            }
            recipient
        }
    };
    // Scripts written for age-keygen look for this line.
    terminal::print_line(&format!("Public key: {recipient}"));
    Ok(())
}

fn print_recipients(args: &Keygen) -> Result<()> {
    let path = match &args.input {
        Some(path) => path.clone(),
        None if args.default => own::path()?,
        None => PathBuf::from("-"),
    };
    check_standard_input(&path, args.passphrase_file.iter())?;
    let target = Target {
        output: args.output.clone(),
        force: args.force,
    };
    let key_files = args.passphrase_file.iter().chain([&path]);
    let destination = choose_destination(&target, Content::PublicText, None, key_files)?;

    let passphrases = Passphrases::new(args.passphrase_file.as_deref())?;
    let mut lines = String::new();
    for identity in identities::read(&path)? {
        for public in identity.public(&passphrases)? {
            match public {
                Public::Key(_, recipient) => lines.extend([&recipient, "\n"]),
                Public::InPlugin(identity) => {
                    return Err(Error::new(
                        Status::BadKey,
                        format!("{} holds a plugin's identity", path.display()),
                        format!("ask age-plugin-{} for its recipient", identity.plugin()),
                    ));
                }
            }
        }
    }
    destination.open()?.commit_all(lines.as_bytes())
}
