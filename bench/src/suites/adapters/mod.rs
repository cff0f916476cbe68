//! chasse-packet and chasse-rustls, beside the same protocols over other libraries.

mod bare;
mod framed;
mod over_ring;
mod rival;
mod tls;
// The very window that chasse-packet uses, so that the rivals differ only in the cipher.
#[allow(dead_code)]
#[path = "../../../../crates/chasse-packet/src/window.rs"]
mod window;

use anyhow::{Result, ensure};

use self::rival::{BATCH_LEN, MTU, Rival, buffers, esp_text_len, wireguard_text_len};
use crate::environment::crate_version;
use crate::field::Entrant;
use crate::results::Role;
use crate::session::{Session, Suite};
use crate::timing::ns_each;

pub const SUITE: Suite = Suite {
    name: "adapters",
    about: "WireGuard, ESP and SSH packets and rustls's records, against the same over ring",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    for package in ["aws-lc-rs", "ring", "rustls"] {
        session.note_version(format!("{package} {}", crate_version(package)));
    }
    let bare = bare::Batch::of(0, wireguard_text_len);
    packets(
        session,
        "WireGuard",
        (framed::WireGuard::new, over_ring::WireGuard::new),
        Some(bare),
    )?;
    let bare = bare::Batch::of(12, esp_text_len);
    packets(
        session,
        "ESP",
        (framed::Esp::new, over_ring::Esp::new),
        Some(bare),
    )?;
    packets(
        session,
        "SSH",
        (framed::Ssh::new, over_ring::Ssh::new),
        None,
    )?;
    tls::run(session)
}

/// The tables FORMAT-seal and FORMAT-open.
fn packets<Ours: Rival, Ring: Rival>(
    session: &mut Session,
    format: &str,
    (ours, ring): (impl Fn() -> Ours, impl Fn() -> Ring),
    bare: Option<bare::Batch>,
) -> Result<()> {
    let loads = session.sizes_within(..=MTU, [64, 256, 576, MTU]);
    for (half, verb) in ["seal", "open"].into_iter().enumerate() {
        let id = format!("{}-{verb}", format.to_lowercase());
        session.measure(&id, &format!("{format} {verb}"), &loads, |load| {
            let (mut ours, mut ring, len) = (ours(), ring(), load.longest());
            let (mut from_ours, mut from_ring) = (buffers(), buffers());
            ours.seal(&mut from_ours, len);
            ring.seal(&mut from_ring, len);
            ensure!(from_ours == from_ring, "the two framings differ");
            ours.open(&mut from_ring, len);
            ring.open(&mut from_ours, len);

            let mut entrants = vec![
                entrant("chasse", Role::Ours, ours, len, half),
                entrant("ring", Role::Peer, ring, len, half),
            ];
            entrants
                .extend((bare.clone()).map(|it| entrant("bare batch", Role::Aside, it, len, half)));
            Ok(entrants)
        })?;
    }
    Ok(())
}

/// Each call seals a batch and opens it. `half` is 0 to time the first, and 1 for the second.
fn entrant(name: &str, role: Role, mut rival: impl Rival, len: usize, half: usize) -> Entrant {
    let mut buffers = buffers();
    Entrant::self_timed(name, role, move |calls| {
        let lap = |_| {
            let sealing = ns_each(calls, || rival.seal(&mut buffers, len));
            [sealing, ns_each(calls, || rival.open(&mut buffers, len))][half]
        };
        Ok((0..calls).map(lap).sum())
    })
    .of_messages(BATCH_LEN)
}
