//! A place in a table, and what a library offers to fill it.

use std::path::PathBuf;

use crate::cipher::Algorithm;
use crate::driver::Builder;
use crate::environment::{crate_version, in_cache};
use crate::results::Role;

pub const ADVICE: &str = "run bench/install-peers.sh";

/// A version and a cipher, or how to get the library.
pub type Offer = Result<(String, Builder), String>;

/// The most that a peer may use of the CPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    None,
    Avx2,
    Ssse3,
    NoSimd,
    NoAesHardware,
}

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub library: &'static str,
    pub algorithm: Algorithm,
    pub role: Role,
    pub offer: Offer,
    /// What seals the messages that it is to open, if it can't seal them in any order itself.
    pub sealer: Option<Builder>,
}

impl Entry {
    pub fn new(library: &'static str, algorithm: Algorithm, offer: Offer) -> Self {
        Self {
            name: library.into(),
            library,
            algorithm,
            role: Role::Peer,
            offer,
            sealer: None,
        }
    }

    /// An entry for some way of calling chasse.
    pub fn chasse(algorithm: Algorithm, build: Builder) -> Self {
        let offer = Ok((crate_version("chasse").into(), build));
        Self::new("chasse", algorithm, offer).in_role(Role::Ours)
    }

    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    pub fn in_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Timed for context only.
    pub fn aside(self) -> Self {
        self.in_role(Role::Aside)
    }

    /// For tables of several algorithms: "AES-128-GCM, ring".
    pub fn with_algorithm(self) -> Self {
        let name = format!("{}, {}", self.algorithm.name(), self.name);
        self.named(name)
    }
}

/// Where `install-peers.sh` puts `file`, if it is there.
pub fn installed(file: &str) -> Result<PathBuf, String> {
    let path = Some(in_cache(file)).filter(|path| path.exists());
    path.ok_or_else(|| format!("not installed; {ADVICE}"))
}
