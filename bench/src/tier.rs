//! One of chasse's back ends, against the peers as they run on a CPU that has no more than it uses.

use chasse::Backend;

use crate::cipher::Algorithm;
use crate::contestants::{self, Entry, Limit};
use crate::session::Session;

pub struct Tier {
    pub backend: Backend,
    pub limit: Limit,
    /// The default tier's tables have plain names; the others' start with the back end's.
    is_default: bool,
}

impl Session<'_> {
    /// The default tier and then, unless `--backend` chose one, those of `narrower` that this CPU has.
    pub fn tiers(&self, narrower: &[&str]) -> Vec<Tier> {
        let others = narrower.iter().filter_map(|name| Backend::from_name(name));
        let others =
            others.filter(|&backend| self.options.backend.is_none() && backend != self.backend());
        [self.tier()]
            .into_iter()
            .chain(others.map(|backend| Tier::new(backend, false)))
            .collect()
    }

    pub fn tier(&self) -> Tier {
        Tier::new(self.backend(), true)
    }
}

impl Tier {
    fn new(backend: Backend, is_default: bool) -> Self {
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
        [
            vec![self.ours(algorithm)],
            contestants::peers(algorithm, self.limit),
        ]
        .concat()
    }
}
