//! chasse against the other libraries, one message at a time.

use anyhow::Result;

use crate::cipher::Algorithm::{self, *};
use crate::driver::{Flow, OPEN, SEAL, SEAL_AND_OPEN};
use crate::load::{KIB, Load, MIB};
use crate::session::{Session, Suite};
use crate::traffic::Pattern;

pub const SUITE: Suite = Suite {
    name: "peers",
    about: "chasse against other libraries, from 16 bytes to 1 MiB",
    run,
};

const AEAD: Algorithm = ChaCha20Poly1305;

fn run(session: &mut Session) -> Result<()> {
    let sizes = [16, 64, 256, 576, 1024, 1420, 4096, 16_384, 65_536, MIB];
    let loads = session.loads(sizes, &[Load::Imix, Load::TlsRecords]);
    for tier in session.tiers(&["avx2", "ssse3", "portable"]) {
        for (work, verb) in SEAL_AND_OPEN {
            session.contest(&tier, (verb, verb), work, &loads, AEAD)?;
        }
    }

    // Code that is tuned to the round sizes, or to text in the cache, shows here.
    let odd = session.sizes([37, 101, 199, 331, 709, 1201, 2903, 9001, 40_009]);
    let (long, cold) = (session.sizes([1420, 16 * KIB, MIB]), Pattern::OutOfCache);
    #[rustfmt::skip]
    let variations = [
        (("odd-seal", "seal"), SEAL, &odd, AEAD),
        (("odd-open", "open"), OPEN, &odd, AEAD),
        (("cold-seal", "seal out of cache"), SEAL.on(cold), &long, AEAD),
        (("seal-latency", "seal latency"), SEAL.with(Flow::Chained), &loads, AEAD),
        (("open-latency", "open latency"), OPEN.with(Flow::Chained), &loads, AEAD),
        (("fresh-key", "seal under a fresh key"), SEAL.with(Flow::FreshKeys), &loads, AEAD),
        (("xchacha-seal", "XChaCha20-Poly1305 seal"), SEAL, &loads, XChaCha20Poly1305),
        (("xchacha-open", "XChaCha20-Poly1305 open"), OPEN, &loads, XChaCha20Poly1305),
        (("xchacha20", "XChaCha20"), SEAL, &loads, XChaCha20),
    ];
    for (names, work, loads, algorithm) in variations {
        session.contest(&session.tier(), names, work, loads, algorithm)?;
    }

    for tier in session.tiers(&["avx2"]) {
        session.contest(&tier, ("chacha20", "ChaCha20"), SEAL, &loads, ChaCha20)?;
        session.contest(&tier, ("poly1305", "Poly1305"), SEAL, &loads, Poly1305)?;
    }
    Ok(())
}
