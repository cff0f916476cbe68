//! The libraries that take part. A new one is one line in `PEERS` and the function that it names.

mod batch;
mod chasse;
mod libsodium;
mod openssl;
mod plugin;
mod rust_crates;
mod shared_library;
mod textbook_aes;

pub use self::batch::batched;
pub use self::chasse::ours;

use crate::cipher::Algorithm;
use crate::driver::Builder;
use crate::results::Role;

/// A library's name, and the function that says what it offers under a limit.
type Library = (&'static str, fn(Algorithm, Limit) -> Option<Offer>);

/// A version and a cipher, or how to get the library.
type Offer = Result<(String, Builder), String>;

const PEERS: &[Library] = &[
    ("ring", rust_crates::ring),
    ("aws-lc-rs", rust_crates::aws_lc),
    ("rscrypto", rust_crates::rscrypto),
    ("RustCrypto", rust_crates::rustcrypto),
    ("graviola", rust_crates::graviola),
    ("OpenSSL", openssl::offer),
    ("libsodium", libsodium::offer),
    ("intel-ipsec-mb", plugin::ipsec_mb),
];

/// Slow code that the published experiments used. It takes part only by name.
const BASELINES: &[Library] = &[
    ("LibTomCrypt", plugin::libtomcrypt),
    ("textbook", textbook_aes::offer),
];

/// The most that a peer may use of the CPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    None,
    Avx2,
    Ssse3,
    NoSimd,
    NoAesHardware,
}

/// A place in a table, whose library may be missing.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    library: &'static str,
    algorithm: Algorithm,
    role: Role,
    offer: Offer,
}

/// An entry whose library is there.
#[derive(Clone)]
pub struct Contestant {
    pub name: String,
    pub library: &'static str,
    pub version: String,
    pub algorithm: Algorithm,
    pub role: Role,
    pub build: Builder,
}

impl Entry {
    pub fn named(self, name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    pub fn in_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// For tables of several algorithms: "AES-128-GCM, ring".
    pub fn with_algorithm(self) -> Self {
        Self {
            name: format!("{}, {}", self.algorithm.name(), self.name),
            ..self
        }
    }

    pub fn contestant(&self) -> Result<Contestant, String> {
        let Self {
            name,
            library,
            algorithm,
            role,
            offer,
        } = self.clone();
        let (version, build) = offer?;
        Ok(Contestant {
            name,
            library,
            version,
            algorithm,
            role,
            build,
        })
    }
}

fn entry(&(library, offer): &Library, algorithm: Algorithm, limit: Limit) -> Option<Entry> {
    Some(Entry {
        name: library.into(),
        library,
        algorithm,
        role: Role::Peer,
        offer: offer(algorithm, limit)?,
    })
}

/// Every peer that has the algorithm and can keep to the limit.
pub fn peers(algorithm: Algorithm, limit: Limit) -> Vec<Entry> {
    PEERS
        .iter()
        .filter_map(|library| entry(library, algorithm, limit))
        .collect()
}

/// One library's implementation.
///
/// # Panics
/// If a suite asks for one that isn't listed.
pub fn peer(name: &str, algorithm: Algorithm, limit: Limit) -> Entry {
    let library = PEERS
        .iter()
        .chain(BASELINES)
        .find(|library| library.0 == name);
    let entry = library.and_then(|library| entry(library, algorithm, limit));
    entry.unwrap_or_else(|| panic!("{name} has no {algorithm:?} under the limit {limit:?}"))
}

/// Another library with the contestant's algorithm.
pub fn witness(contestant: &Contestant) -> Result<Contestant, String> {
    let algorithm = contestant.algorithm;
    if (contestant.library, algorithm) == ("intel-ipsec-mb", Algorithm::ChaCha20) {
        let witness = peer("RustCrypto", algorithm, Limit::None).contestant()?;
        return Ok(Contestant {
            build: rust_crates::chacha20_from_block_1(),
            ..witness
        });
    }
    // These three share their assembly, so they can't vouch for each other.
    let is_boringssl = |library| ["ring", "aws-lc-rs", "rscrypto"].contains(&library);
    let is_kin = |library| {
        library == contestant.library || is_boringssl(library) && is_boringssl(contestant.library)
    };

    let others = PEERS
        .iter()
        .chain(BASELINES)
        .filter(|library| !is_kin(library.0));
    let others = others.filter_map(|library| entry(library, algorithm, Limit::None));
    let chasse = (contestant.library != "chasse")
        .then(|| self::chasse::portable(algorithm))
        .flatten();
    let found = others
        .chain(chasse)
        .find_map(|entry| entry.contestant().ok());
    found.ok_or_else(|| {
        format!(
            "no second {} confirms its output; {}",
            algorithm.name(),
            shared_library::ADVICE
        )
    })
}
