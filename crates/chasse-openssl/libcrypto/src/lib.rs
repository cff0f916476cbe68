//! Safe wrappers for the parts of libcrypto that the `chasse-openssl` command and its tests call.
//!
//! The library is loaded at run time, where the `openssl` crate would fix it at build time:
//! one binary has to serve whichever OpenSSL a host has. Everything here uses the default
//! library context, as servers do.
// The whole crate is a foreign-function boundary.
#![allow(unsafe_code)]

mod cipher;
mod config;
mod functions;
mod library;
mod mac;

pub use cipher::{Cipher, CipherContext, Data, Direction};
pub use config::Config;
pub use library::{Libcrypto, Provider, ProviderInit, StackEntry};
pub use mac::MacContext;

/// A call failed. [`Libcrypto::take_errors`] may say why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refused;

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("OpenSSL refused a call")
    }
}

impl std::error::Error for Refused {}

fn status(code: std::ffi::c_int) -> Result<(), Refused> {
    if code > 0 { Ok(()) } else { Err(Refused) }
}
