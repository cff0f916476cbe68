//! Reading the operator's configuration file.

use std::io::ErrorKind;
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use chasse_libcrypto::{Config, Libcrypto};

use crate::old_lines;

/// Distributions ship about 12 KiB.
const MAX_LEN: u64 = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const NO_FILE: &str = "/dev/null";

pub struct ConfigFile {
    pub path: PathBuf,
    /// The byte-order mark at its start, or nothing.
    pub mark: &'static [u8],
    /// What follows the mark.
    pub text: Vec<u8>,
    /// The text without `old_lines`.
    pub theirs: Vec<u8>,
    pub old_lines: Vec<u8>,
}

impl ConfigFile {
    /// Reads the `named` file, or else the one that a program would.
    ///
    /// As for OpenSSL, a system may have none. A file that someone named must exist, since a slip
    /// in its name would otherwise drop their policy.
    pub fn read(library: Libcrypto, named: Option<&Path>) -> Result<Self> {
        let is_named = named.is_some() || env::var_os("OPENSSL_CONF").is_some();
        let mut path = named.map_or_else(|| library.config_file(), Path::to_owned);
        if named.is_none() && path.as_os_str().is_empty() {
            path = NO_FILE.into();
        }
        let read = || {
            let bytes = match path.metadata() {
                Err(error) if error.kind() == ErrorKind::NotFound && !is_named => Vec::new(),
                metadata => {
                    let metadata = metadata?;
                    ensure!(
                        metadata.is_file() || path == Path::new(NO_FILE),
                        "it is not a regular file"
                    );
                    ensure!(
                        metadata.len() <= MAX_LEN,
                        "it is larger than {} MiB",
                        MAX_LEN >> 20
                    );
                    fs::read(&path)?
                }
            };
            let (mark, text) = match bytes.strip_prefix(BYTE_ORDER_MARK) {
                Some(text) => (BYTE_ORDER_MARK, text.to_vec()),
                None => (&[][..], bytes),
            };
            let (theirs, old_lines) = old_lines::separate(&text);
            Ok(Self {
                path: path::absolute(&path)?,
                mark,
                text,
                theirs,
                old_lines,
            })
        };
        read().with_context(|| format!("cannot read the configuration '{}'", path.display()))
    }

    /// Parses the operator's own lines.
    pub fn parse(&self, library: Libcrypto) -> Result<Config> {
        Config::parse(library, &self.theirs)
            .with_context(|| format!("OpenSSL cannot parse {}", self.path.display()))
    }
}
