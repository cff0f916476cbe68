//! Mistakes in a configuration that OpenSSL and the provider pass over in silence.

use std::ffi::OsStr;
use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use chasse::Backend;
use chasse_libcrypto::{Config, Libcrypto};

use crate::config_file::ConfigFile;
use crate::our_lines::{self, PROVIDER_SECTION};
use crate::terminal::say;

/// OpenSSL's own four for any provider, and our two.
const SETTINGS: &str = "module activate identity soft_load backend usage_log";

/// Fails with the first mistake in `file`, which parses as `config`.
pub fn find(library: Libcrypto, file: &ConfigFile, config: &Config) -> Result<()> {
    settings(config)?;
    if let Some(log) = config.get(PROVIDER_SECTION, "usage_log") {
        usage_log(Path::new(OsStr::from_bytes(&log)))?;
    }
    let (theirs, ours) = our_lines::separate(&file.text);
    if let Ok(theirs) = file.parse(library, &theirs) {
        ensure!(
            !overrides(config, &theirs),
            "the marked lines override a setting above them; run chasse-openssl install again"
        );
    }
    if String::from_utf8_lossy(&ours).contains("::default_properties}") {
        say!(
            "Run chasse-openssl install again: an earlier version's lines quote your \
             default_properties, and can break the file when you change them."
        )?;
    }
    Ok(())
}

fn settings(config: &Config) -> Result<()> {
    for (name, _) in config.section(PROVIDER_SECTION) {
        ensure!(
            SETTINGS.split(' ').any(|known| known.as_bytes() == name),
            "[chasse_provider] has no setting '{}'; it has backend and usage_log",
            String::from_utf8_lossy(&name)
        );
    }
    // Other software may have a `backend` too, but not with one of our names.
    let is_ours = |name: Vec<u8>| Backend::available().any(|ours| ours.name().as_bytes() == name);
    for section in config.section_names() {
        let has_ours = config.get(&section, "usage_log").is_some()
            || config.get(&section, "backend").is_some_and(is_ours);
        ensure!(
            section == PROVIDER_SECTION || !has_ours,
            "backend and usage_log have no effect in [{}]; put them under [chasse_provider]",
            String::from_utf8_lossy(&section)
        );
    }
    Ok(())
}

fn usage_log(log: &Path) -> Result<()> {
    let shown = log.display();
    ensure!(
        log.is_absolute(),
        "usage_log '{shown}' must be an absolute path, as programs run in many folders"
    );
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    match OpenOptions::new()
        .append(true)
        .custom_flags(flags)
        .open(log)
    {
        Err(error) if error.raw_os_error() == Some(libc::ENXIO) => {
            bail!("usage_log '{shown}' is a socket, or a pipe with no reader; name a file")
        }
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            say!("You may not write to {shown}; make sure that the servers' workers may.")
        }
        opened => {
            opened.with_context(|| format!("cannot append to usage_log '{shown}'"))?;
            say!("Usage is logged to {shown}; a process in a chroot needs that path inside it.")
        }
    }
}

/// Whether the `whole` file's first lines of ours have come to stand after, and so replace, the
/// operator's own choice of a first section or of properties.
fn overrides(whole: &Config, theirs: &Config) -> bool {
    let Some(init) = theirs.get(b"default", "openssl_conf") else {
        return false;
    };
    let mut modules = whole.section(&init).into_iter().map(|(module, _)| module);
    whole.get(b"default", "openssl_conf") != Some(init)
        || modules.any(|module| module == b"alg_section")
            && modules.any(|module| module == b"alg_section.chasse")
}
