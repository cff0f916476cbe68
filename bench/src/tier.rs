//! One of chasse's back ends, against the peers as they run on a CPU that has no more than it uses.

use chasse::Backend;

use crate::cipher::Algorithm;
use crate::contestants::{self, Entry, Limit};

pub struct Tier {
    pub backend: Backend,
    pub limit: Limit,
    /// The default tier's tables have plain names; the others' start with the back end's.
    is_default: bool,
}

impl Tier {
    pub fn new(backend: Backend, is_default: bool) -> Self {
        let limit = match backend.name() {
            _ if backend == Backend::detect() => Limit::None,
            "avx2" => Limit::Avx2,
            "ssse3" => Limit::Ssse3,
            "portable" => Limit::NoSimd,
            _ => Limit::None,
        };
        Self {
            backend,
            limit,
            is_default,
        }
    }

    pub fn id(&self, table: &str) -> String {
        if self.is_default {
            table.into()
        } else {
            format!("{}-{table}", self.backend)
        }
    }

    /// For a table of chasse alone.
    pub fn title(&self, subject: &str) -> String {
        format!("{subject}, {}", self.backend)
    }

    pub fn race_title(&self, subject: &str) -> String {
        let peers = match self.limit {
            Limit::Avx2 => "peers held to AVX2",
            Limit::Ssse3 => "peers held to SSSE3",
            Limit::NoSimd => "peers without SIMD",
            Limit::None | Limit::NoAesHardware => "peers unrestricted",
        };
        format!("{}, {peers}", self.title(subject))
    }

    pub fn ours(&self, algorithm: Algorithm) -> Entry {
        contestants::ours(algorithm, self.backend)
    }

    /// chasse, and every peer that can keep to the limit.
    pub fn field(&self, algorithm: Algorithm) -> Vec<Entry> {
        let peers = contestants::peers(algorithm, self.limit);
        [vec![self.ours(algorithm)], peers].concat()
    }
}
