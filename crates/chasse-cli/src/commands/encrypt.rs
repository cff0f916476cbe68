//! `chasse encrypt`.

use std::io::Write;

use age::armor::{ArmoredWriter, Format};

use super::{choose_destination, named_identities, open_input};
use crate::args::Encrypt;
use crate::error::{Error, Result, Status};
use crate::format::pipeline::Job;
use crate::format::{header, payload};
use crate::input::Input;
use crate::keys::identities::{self, Identity};
use crate::keys::own;
use crate::keys::passphrase::Passphrases;
use crate::keys::recipients::Recipients;
use crate::output::Content;
use crate::progress::Progress;
use crate::stdio;

pub fn run(args: &Encrypt) -> Result<()> {
    let (content, format) = if args.armor {
        (Content::PublicText, Format::AsciiArmor)
    } else {
        (Content::Ciphertext, Format::Binary)
    };
    let key_files = args.common.key_files().chain(&args.recipients_files);
    let input = open_input(&args.common.input, key_files.clone())?;
    let destination = || choose_destination(&args.target, content, Some(&input), key_files.clone());
    // An output that can't be written is reported before any prompt, and before a key is made.
    let output = destination()?.open()?;
    let (header, cipher) = header::create(&recipients(args, &input)?)?;
    // The user's own key may have just been made under the output's name.
    destination()?;

    let show_progress = !args.common.quiet && !input.is_terminal() && !output.is_terminal();
    input.announce_keyboard();
    let mut writer = ArmoredWriter::wrap_output(output, format)?;
    writer.write_all(&header)?;
    let progress = Progress::new(show_progress, input.len());
    let job = Job {
        transform: payload::Seal(cipher),
        reader: progress.watch(input),
        chunks: 0..u64::MAX,
        threads: args.common.threads(),
    };
    job.run(writer)?.finish()?.commit()
}

fn recipients(args: &Encrypt, input: &Input) -> Result<Vec<Box<dyn age::Recipient>>> {
    let passphrases = Passphrases::new(args.common.passphrase_file.as_deref())?;
    let names_keys = !args.recipients.is_empty()
        || !args.recipients_files.is_empty()
        || args.common.names_identities();
    let identities = if names_keys {
        named_identities(&args.common)?
    } else if args.passphrase || passphrases.has_file() {
        return Ok(vec![Box::new(passphrases.recipient()?)]);
    } else {
        own_identities(args, input)?
    };

    let mut recipients = Recipients::default();
    for argument in &args.recipients {
        recipients.add_argument(argument)?;
    }
    for path in &args.recipients_files {
        recipients.add_file(path)?;
    }
    for identity in &identities {
        recipients.add_identity(identity, &passphrases)?;
    }
    // Going on would let the user believe that the passphrase opens the file.
    if passphrases.has_unused_file() {
        return Err(Error::new(
            Status::Usage,
            "--passphrase-file is given, but none of the keys needs a passphrase",
            "a file is encrypted to keys or with a passphrase, never both: leave one out",
        ));
    }
    recipients.into_list()
}

fn own_identities(args: &Encrypt, input: &Input) -> Result<Vec<Identity>> {
    let path = own::path()?;
    if own::is_missing(&path) {
        // A pipe suggests a script, where nobody would see that there is now a key to keep safe.
        if stdio::is_named_by(&args.common.input) || input.len().is_none() {
            return Err(Error::new(
                Status::BadKey,
                format!("no key is named, and you have none at {}", path.display()),
                "make yours with `chasse keygen --default`, name one with -r, -R or -i, or use a passphrase with -p",
            ));
        }
        match own::create(&path, false) {
            Ok(_) => return identities::read(&path),
            Err(error) if own::is_missing(&path) => return Err(error),
            // Another run made it first.
            Err(_) => {}
        }
    }
    own::announce(&path, args.common.quiet);
    identities::read(&path)
}
