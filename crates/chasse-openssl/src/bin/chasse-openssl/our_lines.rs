//! The lines that `install` adds to a configuration. It changes none that are there.
//!
//! Each has the form `section::name = value`, which leaves the open section as it is, and ends
//! in a marker by which `uninstall` finds it. OpenSSL runs a module once for each suffix of its
//! name, so `providers.chasse` works beside the operator's own `providers`.
//!
//! OpenSSL stops at the first line that fails, and drops any TLS policy that comes after it. So
//! none of ours quotes or redefines one of the operator's, whose edits could then make it fail.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use chasse_libcrypto::Config;

pub const PROVIDER_SECTION: &[u8] = b"chasse_provider";
const MARKER: &[u8] = b"# added by chasse-openssl";
/// A property query that every algorithm meets.
const NO_QUERY: &str = "-unset";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// `text`, which parses as `config`, with the provider at `module` preferred.
pub fn add(text: &[u8], config: &Config, module: &Path) -> Result<Vec<u8>> {
    // The preference comes first, so that any policy which the operator writes later overrides it.
    let mut head = vec![
        "# Add your own lines below these, which would override any above.".to_owned(),
        "# `chasse-openssl uninstall` removes the marked lines here and at the end.".to_owned(),
    ];
    // The provider comes last, so that OpenSSL 1.1.1, which stops there, still applies the policy.
    let mut tail = vec!["# The chasse provider of ChaCha20-Poly1305.".to_owned()];

    let init = match config.get(b"default", "openssl_conf") {
        Some(section) => plain_name(&section)?,
        None => {
            head.push("default::openssl_conf = chasse_init".into());
            "chasse_init".into()
        }
    };
    head.push(format!("{init}::alg_section.chasse = chasse_algorithms"));
    // A missing section would stop every program, so it must outlive a deleted preference.
    head.push(format!(
        "chasse_algorithms::default_properties = {NO_QUERY}"
    ));
    head.push("chasse_algorithms::default_properties = ?provider=chasse".into());

    tail.extend([
        format!("{init}::providers.chasse = chasse_load"),
        // Activating any provider ends the automatic loading of the default one.
        "chasse_load::default = chasse_default".into(),
        "chasse_load::chasse = chasse_provider".into(),
        "chasse_default::activate = 1".into(),
        format!("chasse_provider::module = {}", quoted(module)?),
        "chasse_provider::activate = 1".into(),
    ]);
    if has_own_properties(config, &init)? {
        // Their query replaces our preference. Of providers that meet a query equally OpenSSL takes
        // the first, and it sorts them by name as it loads another, such as `null`, which is empty.
        // That is not documented, so the trial confirms it; at worst the built-in cipher is used.
        tail.push("# Loading one more provider sorts chasse before default.".into());
        tail.push("chasse_load::null = chasse_default".into());
    }

    let (mark, body) = split_byte_order_mark(text);
    let first_line = body
        .split_inclusive(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    let newline: &[u8] = if first_line.ends_with(b"\r\n") {
        b"\r\n"
    } else {
        b"\n"
    };
    let marked = |lines: Vec<String>| -> Vec<u8> {
        lines
            .iter()
            .flat_map(|line| [line.as_bytes(), b"  ", MARKER, newline].concat())
            .collect()
    };
    let last_line_end = if body.is_empty() || body.ends_with(b"\n") {
        b""
    } else {
        newline
    };
    Ok([mark, &marked(head), body, last_line_end, &marked(tail)].concat())
}

pub fn module_of(config: &Config) -> Option<PathBuf> {
    config
        .get(PROVIDER_SECTION, "module")
        .map(|path| OsString::from_vec(path).into())
}

/// Separates a file into the operator's text and our lines.
pub fn separate(text: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (mark, body) = split_byte_order_mark(text);
    let (mut theirs, mut ours) = (mark.to_vec(), Vec::new());
    for line in body.split_inclusive(|&byte| byte == b'\n') {
        let owner = if line.trim_ascii_end().ends_with(MARKER) {
            &mut ours
        } else {
            &mut theirs
        };
        owner.extend(line);
    }
    (theirs, ours)
}

fn split_byte_order_mark(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(if text.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK.len()
    } else {
        0
    })
}

/// Whether the operator's `default_properties` take effect, and leave the provider open.
fn has_own_properties(config: &Config, init: &str) -> Result<bool> {
    let last = (config.section(init.as_bytes()).into_iter().rev())
        .filter(|(module, _)| module == b"alg_section" || module.starts_with(b"alg_section."))
        .find_map(|(_, section)| config.get(&section, "default_properties"));
    let Some(query) = last else {
        return Ok(false);
    };
    let query = String::from_utf8_lossy(&query);
    let terms = query.to_lowercase().replace(char::is_whitespace, "");
    let names_provider = |term: &&str| {
        term.trim_start_matches(['?', '-']).split(['=', '!']).next() == Some("provider")
    };
    match terms.split(',').find(names_provider) {
        None => Ok(true),
        Some("?provider=chasse") => Ok(false),
        Some(_) => bail!(
            "its default_properties ({query}) chooses a provider already, and OpenSSL allows one choice"
        ),
    }
}

/// The `section::name` forms take no other characters.
fn plain_name(section: &[u8]) -> Result<String> {
    let name = String::from_utf8_lossy(section);
    ensure!(
        !name.is_empty()
            && name
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || character == '_'),
        "the section '{name}' needs a name of letters, digits and underscores"
    );
    Ok(name.into_owned())
}

/// Between quotes, only the quote and the backslash mean anything to OpenSSL.
fn quoted(path: &Path) -> Result<String> {
    match str::from_utf8(path.as_os_str().as_bytes()) {
        Ok(text) if !text.contains(char::is_control) => Ok(format!(
            "\"{}\"",
            text.replace('\\', "\\\\").replace('"', "\\\"")
        )),
        _ => bail!(
            "the path {} must be UTF-8 without control characters",
            path.display()
        ),
    }
}
