//! `check`: configures this process as `run` would a command, and says whose algorithms it gets.

use anyhow::Result;
use chasse_libcrypto::Libcrypto;

use crate::derived::Derived;
use crate::options::Options;
use crate::terminal::say;
use crate::{mistakes, old_lines, speed, store, trial};

pub fn check(library: Libcrypto, options: &Options) -> Result<()> {
    say!("{:<19}{}", "Library", library.version())?;
    let derived = Derived::new(library, options)?;
    let file = derived.file.path.display();
    say!("{:<19}{file}", "Configuration")?;
    say!(
        "{:<19}{}",
        "Derived from it",
        store::keep(&derived.text, derived.readers)?.display()
    )?;
    say!("{:<19}{}", "Module", derived.module.display())?;
    derived.config.apply()?;
    for (algorithm, provider) in trial::providers(library) {
        let provider = provider?;
        let (name, version) = (provider.name, provider.version);
        say!(
            "{algorithm:<19}{name} {version}, back end {}",
            provider.build
        )?;
    }
    say!(
        "Under chasse-openssl run the provider is in use, and its records match the built-in cipher's."
    )?;
    if !derived.file.old_lines.is_empty() {
        say!("{file} {}", old_lines::ADVICE)?;
    }
    if let Some(note) = mistakes::find(&derived.config)? {
        say!("{note}")?;
    }
    if options.speed {
        speed::compare(library)?;
    }
    Ok(())
}
