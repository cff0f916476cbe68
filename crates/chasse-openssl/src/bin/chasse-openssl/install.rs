//! `install` and `uninstall`. Nothing is replaced before its successor has been tried.

use std::env;
use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use chasse_libcrypto::{Cipher, CipherContext, Config, Libcrypto};

use crate::check::IN_USE;
use crate::config_file::{ConfigFile, move_into_place, stage_beside};
use crate::interruption;
use crate::options::Options;
use crate::our_lines::{self, module_of};
use crate::terminal::{ERROR_PREFIX, say};

const MODULE_NAME: &str = "chasse.so";
const RESTART: &str = "Running programs keep what they have loaded: restart them.";
const SIDE_EFFECTS: [&str; 2] = [
    "Every program that reads this file now has the default provider, MD5 included, even one that \
     loads only base or null.",
    "OpenSSL 1.1.1 cannot load providers: give its programs a file of their own, or some will fail.",
];

pub fn install(library: Libcrypto, file: &ConfigFile, options: &Options) -> Result<()> {
    let module = put_in_place(library, file, options)
        .with_context(|| format!("{} is unchanged", file.path.display()))?;
    say!(
        "Installed {} and preferred it in {}.",
        module.display(),
        file.path.display()
    )?;
    SIDE_EFFECTS.iter().try_for_each(|line| say!("{line}"))?;
    say!("{RESTART}")
}

fn put_in_place(library: Libcrypto, file: &ConfigFile, options: &Options) -> Result<PathBuf> {
    let (theirs, _) = our_lines::separate(&file.text);
    let config = file.parse(library, &theirs)?;
    require_chacha_allowed(library, file.stage(&theirs)?.path())?;

    let module = path::absolute(
        options
            .modules_dir
            .clone()
            .unwrap_or_else(|| library.modules_dir()),
    )?
    .join(MODULE_NAME);
    let staged_config = file.stage(&our_lines::add(&theirs, &config, &module)?)?;
    let staged_module = stage_beside(&module, &read_module(options)?)?;
    staged_module
        .as_file()
        .set_permissions(Permissions::from_mode(0o644))?;
    rehearse(
        file.stage(&our_lines::add(&theirs, &config, staged_module.path())?)?
            .path(),
        options,
    )?;

    let is_upgrade = module.exists();
    move_into_place(staged_module, &module)?;
    file.replace(staged_config).inspect_err(|_| {
        if !is_upgrade {
            // Nothing refers to it, so a copy that can't be removed does no harm.
            let _ = fs::remove_file(&module);
        }
    })?;
    Ok(module)
}

/// Installing must not bring back a cipher that the operator's policy keeps out.
fn require_chacha_allowed(library: Libcrypto, config: &Path) -> Result<()> {
    library
        .apply_config(config)
        .context("OpenSSL cannot apply it as it is")?;
    ensure!(
        !library.requires_fips(),
        "it requires FIPS algorithms, and ChaCha20-Poly1305 is not one"
    );
    ensure!(
        library.has_provider(c"default")
            && CipherContext::new(library, Cipher::ChaCha20Poly1305, c"").is_ok(),
        "it keeps out the default provider's ChaCha20-Poly1305, so there is nothing to replace"
    );
    Ok(())
}

fn read_module(options: &Options) -> Result<Vec<u8>> {
    let source = match &options.module {
        Some(source) => source.clone(),
        None => env::current_exe()?.with_file_name("libchasse_openssl.so"),
    };
    ensure!(
        source.is_file(),
        "there is no provider at {}; name it with --module",
        source.display()
    );
    fs::read(&source).with_context(|| format!("cannot read {}", source.display()))
}

/// Runs `check` in a process of its own: OpenSSL is configured once, and a bad module may crash.
fn rehearse(config: &Path, options: &Options) -> Result<()> {
    let mut check = Command::new(env::current_exe()?);
    check.args(["check", "--no-speed", "--config"]).arg(config);
    if let Some(libcrypto) = &options.libcrypto {
        check.arg("--libcrypto").arg(libcrypto);
    }
    let check = check
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut trial = check.spawn().context("cannot start the trial")?;
    while trial.try_wait()?.is_none() {
        if interruption::check().is_err() {
            trial.kill()?;
        }
        thread::sleep(Duration::from_millis(5));
    }
    interruption::check()?;
    let outcome = trial.wait_with_output()?;
    let complaint = String::from_utf8_lossy(&outcome.stderr);
    match complaint.trim().strip_prefix(ERROR_PREFIX) {
        _ if outcome.status.success() => Ok(()),
        // A mistake in the settings doesn't stand in the way of an upgrade.
        Some(mistake) if String::from_utf8_lossy(&outcome.stdout).contains(IN_USE) => {
            say!("Warning: {mistake}.")
        }
        Some(reason) => bail!("the trial failed: {reason}"),
        None => bail!("the trial failed with {}", outcome.status),
    }
}

/// Parses only our own lines, so that it also rescues a file which OpenSSL rejects.
pub fn uninstall(library: Libcrypto, file: &ConfigFile) -> Result<()> {
    let (theirs, ours) = our_lines::separate(&file.text);
    if ours.is_empty() {
        return say!(
            "{} has no lines from chasse-openssl; nothing changed.",
            file.path.display()
        );
    }
    file.replace(file.stage(&theirs)?)?;
    let module = Config::parse(library, &ours)
        .ok()
        .as_ref()
        .and_then(module_of)
        .filter(|path| path.ends_with(MODULE_NAME));
    let removal = module.map(|module| (fs::remove_file(&module), module));
    say!("Removed the provider from {}.", file.path.display())?;
    match removal {
        Some((Ok(()), module)) => say!("Deleted {}.", module.display())?,
        Some((Err(error), module)) if error.kind() != ErrorKind::NotFound => {
            bail!(
                "cannot delete {}, which is now unused: {error}",
                module.display()
            )
        }
        _ => say!("Found no {MODULE_NAME} to delete.")?,
    }
    say!("{RESTART}")
}
