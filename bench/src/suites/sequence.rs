//! Numbered messages, one call each, as TLS, QUIC and tunnels send them.

use anyhow::Result;

use crate::cipher::Algorithm::{Aes128Gcm, Aes256Gcm, ChaCha20Poly1305};
use crate::contestants::{Limit, peer};
use crate::driver::{OPEN, REJECT, SEAL};
use crate::load::{KIB, Load};
use crate::session::{Session, Suite};
use crate::traffic::Pattern;

pub const SUITE: Suite = Suite {
    name: "sequence",
    about: "Numbered packets, against ring, chasse's plain calls and AES-GCM in hardware",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    let sizes = [64, 128, 256, 400, 576, KIB, 1420, 4 * KIB, 16 * KIB];
    let loads = session.loads(sizes, &[Load::Imix, Load::Random]);
    let short = session
        .loads([64], &[])
        .into_iter()
        .min_by_key(|it| it.longest());
    // Each size takes long with so many keys, so there is one: the shortest.
    let (short, many) = (Vec::from_iter(short), Pattern::RandomKeys(16_384));
    let ring = |algorithm| peer("ring", algorithm, Limit::None);
    let aes = |algorithm| ring(algorithm).named(algorithm.name()).aside();
    for tier in session.tiers(&["avx2"]) {
        let entries = [
            tier.ours(ChaCha20Poly1305).named("chasse, plain calls"),
            ring(ChaCha20Poly1305),
            aes(Aes128Gcm),
            aes(Aes256Gcm),
        ];
        #[rustfmt::skip]
        let tables = [
            ("seal", "seal", SEAL, &loads),
            ("open", "open", OPEN, &loads),
            ("keys-seal", "seal, 16,384 keys in random order", SEAL.on(many), &short),
            ("keys-open", "open, 16,384 keys in random order", OPEN.on(many), &short),
            ("lossy", "open, with 1% lost and 1% reordered", OPEN.on(Pattern::Lossy), &loads),
            ("forgeries", "reject a flood of forgeries", REJECT, &loads),
        ];
        for (id, subject, work, loads) in tables {
            session.race(&tier.id(id), &tier.title(subject), work, loads, &entries)?;
        }
    }
    Ok(())
}
