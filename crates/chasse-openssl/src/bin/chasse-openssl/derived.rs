//! The private configuration: a copy of the operator's, between lines that prefer and load the
//! provider. An `.include` would not do: OpenSSL reads an included file by stricter rules, so a later
//! edit that is harmless to other programs could cost a child the whole policy.
//!
//! OpenSSL runs a module once for each suffix of its name, so `providers.chasse` works beside the
//! operator's own `providers`. No line of ours overrides one of theirs, so an edit to a file that
//! they include at worst leaves a later child without the provider.

use std::ffi::OsStr;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chasse::Backend;
use chasse_libcrypto::{Config, Libcrypto};

use crate::config_file::ConfigFile;
use crate::options::Options;
use crate::readers::Readers;
use crate::{module, trial};

pub struct Derived {
    pub file: ConfigFile,
    pub module: PathBuf,
    pub text: Vec<u8>,
    pub readers: Readers,
    pub config: Config,
}

impl Derived {
    /// Derives it from the configuration as it is now, and tries it in another process.
    pub fn new(library: Libcrypto, options: &Options) -> Result<Self> {
        let file = ConfigFile::read(library, options.config.as_deref())?;
        let theirs = file.parse(library)?;
        let refused = || format!("cannot add the provider to {}", file.path.display());
        trial::allows_chacha(library, &theirs).with_context(refused)?;

        let module = module::to_load(library, options, &file, &theirs)?;
        let readers = Readers::for_copy_of(&file.path).with_context(refused)?;
        let origin = format!("# A copy of {:?}\n", file.path);
        let body = [origin.as_bytes(), &file.theirs].concat();
        let mut text = surround(&body, &theirs, &module)?;
        if let Some(name) = &options.backend {
            text.extend(setting("backend", name)?);
        }
        if let Some(log) = &options.usage_log {
            text.extend(setting("usage_log", path::absolute(log)?)?);
        }
        let config = Config::parse(library, &text).with_context(refused)?;
        require_backend(&config)?;

        // The usage log is evidence about the command, so the trial must not appear in it.
        let unlogged = [&text[..], &setting("usage_log", "/dev/null")?].concat();
        trial::gives_provider(library, &unlogged, &module).with_context(refused)?;
        if let Some(log) = &options.usage_log {
            create_log(log)?;
        }
        Ok(Self {
            file,
            module,
            text,
            readers,
            config,
        })
    }
}

/// `body`, which parses as `config`, with the provider at `module` preferred. The provider's section
/// is left open for `setting`s.
pub fn surround(body: &[u8], config: &Config, module: &Path) -> Result<Vec<u8>> {
    let init = config.get(b"default", "openssl_conf");
    let init = init.as_deref().unwrap_or(b"chasse_init");
    let init = str::from_utf8(init).context("openssl_conf is not UTF-8")?;
    // The preference comes first, so that the operator's `default_properties` replace it.
    let head = format!(
        "# Written by chasse-openssl run. Programs read it as they start, so leave it here.\n\
         openssl_conf = {init}\n\
         [{init}]\n\
         alg_section.chasse = chasse_algorithms\n\
         [chasse_algorithms]\n\
         default_properties = ?provider=chasse\n\
         [default]\n"
    );
    // Of providers that meet their properties equally, OpenSSL takes the first, and it sorts them by
    // name as it loads another, such as the empty `null`. That is undocumented; the trial checks it.
    let has_properties = |section: &Vec<u8>| config.get(section, "default_properties").is_some();
    let sorter = match config.section_names().iter().any(has_properties) {
        true => "null = chasse_default\n",
        false => "",
    };
    // The provider comes last, so that an OpenSSL 1.1.1, which stops there, has applied the policy.
    // The blank line ends a last line that has no end, or a backslash. Activating any provider stops
    // the automatic loading of the default one, so that is named too.
    let tail = format!(
        "\n\n[{init}]\n\
         providers.chasse = chasse_load\n\
         [chasse_load]\n\
         default = chasse_default\n\
         chasse = chasse_provider\n\
         {sorter}\
         [chasse_default]\n\
         activate = 1\n\
         [chasse_provider]\n\
         activate = 1\n"
    );
    let module = setting("module", module)?;
    Ok([head.as_bytes(), body, tail.as_bytes(), &module].concat())
}

fn setting(name: &str, value: impl AsRef<OsStr>) -> Result<Vec<u8>> {
    Ok(format!("{name} = {}\n", quoted(value.as_ref())?).into())
}

/// Between quotes, only the quote and the backslash mean anything to OpenSSL.
fn quoted(value: &OsStr) -> Result<String> {
    match value.to_str() {
        Some(text) if !text.contains(char::is_control) => Ok(format!(
            "\"{}\"",
            text.replace('\\', "\\\\").replace('"', "\\\"")
        )),
        _ => bail!(
            "'{}' must be UTF-8 without control characters",
            value.display()
        ),
    }
}

/// The provider would refuse to load, and OpenSSL would drop the reason.
fn require_backend(config: &Config) -> Result<()> {
    let Some(name) = config.get(module::SECTION, "backend") else {
        return Ok(());
    };
    let name = String::from_utf8_lossy(&name);
    let available: Vec<_> = Backend::available().map(Backend::name).collect();
    ensure!(
        Backend::from_name(&name).is_some(),
        "the back end is set to '{name}', and this CPU can run {}",
        available.join(", ")
    );
    Ok(())
}

/// The provider only appends, since it can't know whose the file should be.
fn create_log(log: &Path) -> Result<()> {
    match File::create_new(log) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            Err(error).with_context(|| format!("cannot create the usage log {}", log.display()))
        }
        _ => Ok(()),
    }
}
