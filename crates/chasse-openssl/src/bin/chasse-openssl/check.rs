//! `check`: configures OpenSSL as any program would, and asks whose algorithms it gets.

use anyhow::{Context, Result, bail, ensure};
use chasse::Backend;
use chasse_libcrypto::{Cipher, CipherContext, Config, Libcrypto, MacContext};

use crate::config_file::ConfigFile;
use crate::mistakes;
use crate::our_lines::{PROVIDER_SECTION, module_of};
use crate::records::{BUILT_IN, PREFERRED, RECORD_LENS, Records};
use crate::terminal::say;

pub const IN_USE: &str = "The provider is in use, and its records match the built-in cipher's.";

pub fn check(library: Libcrypto, file: &ConfigFile) -> Result<()> {
    say!("{:<19}{}", "Library", library.version())?;
    say!("{:<19}{}", "Configuration", file.path.display())?;
    let config = file.parse(library, &file.text)?;
    library
        .apply_config(&file.path)
        .context("OpenSSL cannot apply the configuration")?;

    let cipher_provider =
        |cipher| CipherContext::new(library, cipher, PREFERRED).map(|context| context.provider());
    let providers = [
        (
            "ChaCha20-Poly1305",
            cipher_provider(Cipher::ChaCha20Poly1305),
        ),
        ("ChaCha20", cipher_provider(Cipher::ChaCha20)),
        (
            "POLY1305",
            MacContext::new(library, PREFERRED).map(|context| context.provider()),
        ),
    ];
    let mut all_ours = true;
    for (algorithm, provider) in providers {
        let source = match &provider {
            Ok(ours) if ours.name == "chasse" => {
                format!("chasse {}, back end {}", ours.version, ours.build)
            }
            Ok(other) => format!("the {} provider", other.name),
            Err(_) => "unavailable".into(),
        };
        say!("{algorithm:<19}{source}")?;
        all_ours &= provider.is_ok_and(|provider| provider.name == "chasse");
    }
    if !all_ours {
        bail!(
            "the provider is not in use: {}",
            why_unused(library, &config)
        );
    }
    ensure!(
        library.has_provider(c"default"),
        "the default provider is not active, and TLS needs it"
    );
    for len in RECORD_LENS {
        let records = |query| Records::new(library, Cipher::ChaCha20Poly1305, query, len);
        let (mut ours, built_in) = (records(PREFERRED)?, records(BUILT_IN)?);
        ensure!(
            ours.sealed_alike(&built_in) && ours.open_two().is_ok(),
            "the provider and the built-in cipher disagree on a record of {len} bytes"
        );
    }
    say!("{IN_USE}")?;
    mistakes::find(library, file, &config)
}

/// OpenSSL drops the reason when a provider fails to load, so this looks for the likely ones.
fn why_unused(library: Libcrypto, config: &Config) -> String {
    if library.has_provider(c"chasse") {
        return "it is loaded, but default_properties does not prefer it; run chasse-openssl install again".into();
    }
    let Some(module) = module_of(config) else {
        return "this configuration does not load it; run chasse-openssl install".into();
    };
    let backend = config
        .get(PROVIDER_SECTION, "backend")
        .map(|name| String::from_utf8_lossy(&name).into_owned());
    if let Some(name) = backend.filter(|name| Backend::from_name(name).is_none()) {
        let available: Vec<_> = Backend::available().map(Backend::name).collect();
        return format!(
            "the backend setting is '{name}', and this CPU can run {}",
            available.join(", ")
        );
    }
    match std::fs::File::open(&module) {
        Err(error) => format!("cannot read {}: {error}", module.display()),
        Ok(_) => format!(
            "OpenSSL did not load {}; is it the provider, built for this system?",
            module.display()
        ),
    }
}
