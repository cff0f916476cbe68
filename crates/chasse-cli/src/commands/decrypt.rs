//! `chasse decrypt` and `chasse verify`.

use std::io::{self, IsTerminal, Read, Write};
use std::ops::Range;

use chasse::ChaCha20Poly1305;

use super::{choose_destination, named_identities, open_input};
use crate::args::{Common, Decrypt};
use crate::error::{Error, Result, Status};
use crate::format::Source;
use crate::format::header::Header;
use crate::format::payload::{self, CHUNK_LEN, SEALED_CHUNK_LEN};
use crate::format::pipeline::Job;
use crate::input::Input;
use crate::keys::passphrase::Passphrases;
use crate::keys::{identities, own};
use crate::output::Content;
use crate::progress::Progress;
use crate::range::Window;
use crate::terminal;

const EVERYTHING: Range<u64> = 0..u64::MAX;

pub fn run(args: &Decrypt) -> Result<()> {
    let key_files = args.common.key_files();
    let input = open_input(&args.common.input, key_files.clone())?;
    let output =
        choose_destination(&args.target, Content::Plaintext, Some(&input), key_files)?.open()?;
    let range = args.range.clone().unwrap_or(EVERYTHING);
    let show_progress = !output.is_terminal();
    decrypt(&args.common, input, range, output, show_progress)?
        .inner
        .commit()
}

pub fn verify(args: &Common) -> Result<()> {
    let input = open_input(&args.input, args.key_files())?;
    let name = input.name().to_owned();
    let len = decrypt(args, input, EVERYTHING, io::sink(), true)?.position;
    // Under cron, any output becomes mail.
    if !args.quiet && io::stderr().is_terminal() {
        terminal::notice(format!("{name} is intact, and holds {len} bytes"));
    }
    Ok(())
}

fn decrypt<W: Write + Send + 'static>(
    args: &Common,
    mut input: Input,
    range: Range<u64>,
    writer: W,
    show_progress: bool,
) -> Result<Window<W>> {
    input.announce_keyboard();
    let mut source = Source::open(input.name(), input.try_clone()?)?;
    let header = Header::read(&mut source)?;
    let cipher = unlock(args, &header)?;

    let (chunk_len, sealed_len) = (CHUNK_LEN as u64, SEALED_CHUNK_LEN as u64);
    let armor = header.origin.armor;
    let payload_len = input.len().map(|len| {
        let binary_len = armor.map_or(len, |layout| layout.decoded_len(len));
        binary_len.saturating_sub(header.payload_offset())
    });
    let mut first = 0;
    let mut reader: Box<dyn Read + Send> = Box::new(source.reader);
    if let (Some(len), None) = (payload_len, armor) {
        // Only the last chunk can show that a range starts past the end of an intact file.
        first = (range.start / chunk_len).min(len.saturating_sub(1) / sealed_len);
        input.seek(header.payload_offset() + first * sealed_len)?;
        reader = Box::new(input);
    }
    let end = range.end.div_ceil(chunk_len).max(first + 1);
    let total = payload_len.map(|len| len.min(end.saturating_mul(sealed_len)) - first * sealed_len);

    let progress = Progress::new(show_progress && !args.quiet, total);
    let job = Job {
        transform: payload::Open::new(cipher, &header),
        reader: progress.watch(reader),
        chunks: first..end,
        threads: args.threads(),
    };
    let window = job.run(Window {
        inner: writer,
        range,
        position: first * chunk_len,
    })?;
    if window.position < window.range.start {
        return Err(Error::new(
            Status::Usage,
            format!("the range starts past the end of {}", header.origin.name),
            format!("it holds {} bytes", window.position),
        ));
    }
    Ok(window)
}

fn unlock(args: &Common, header: &Header) -> Result<ChaCha20Poly1305> {
    let name = &header.origin.name;
    let no_match = |cause: String, hint| Error::new(Status::NoMatch, cause, hint);
    let passphrases = Passphrases::new(args.passphrase_file.as_deref())?;
    // A plugin such as age's batchpass may hold the passphrase.
    if header.passphrase_stanza().is_some() && (args.plugins.is_empty() || passphrases.has_file()) {
        // As in age: whoever named a key doesn't expect a prompt for somebody else's passphrase.
        if args.names_identities() && !passphrases.has_file() {
            let cause = format!("{name} is encrypted with a passphrase, not to a key");
            return Err(no_match(cause, "leave out -i"));
        }
        return passphrases.unlock(header);
    }

    let identities = if args.names_identities() {
        named_identities(args)?
    } else {
        let path = own::path()?;
        if own::is_missing(&path) {
            return Err(no_match(
                format!(
                    "{name} needs a key; none is named, and you have none at {}",
                    path.display()
                ),
                "name its key with -i, or copy that key there; a new one from `chasse keygen --default` opens only new files",
            ));
        }
        own::announce(&path, args.quiet);
        identities::read(&path)?
    };
    identities::unlock(identities, header, &passphrases)?.ok_or_else(|| {
        no_match(
            format!("none of the keys opens {name}"),
            "name the key that it was encrypted to, with -i",
        )
    })
}
