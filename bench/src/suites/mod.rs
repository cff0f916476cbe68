//! The experiments. A new one is a file here and a line in `SUITES`.

mod aes;
mod batches;
mod ciphers;
mod claims;
mod forms;
mod instructions;
mod lengths;
mod peers;
mod widths;

use anyhow::Result;

use crate::session::Session;

pub struct Suite {
    pub name: &'static str,
    pub about: &'static str,
    pub run: fn(&mut Session) -> Result<()>,
}

pub const SUITES: &[Suite] = &[
    peers::SUITE,
    lengths::SUITE,
    batches::SUITE,
    forms::SUITE,
    widths::SUITE,
    aes::SUITE,
    ciphers::SUITE,
];
