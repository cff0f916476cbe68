//! chasse-packet and chasse-rustls, beside the same protocols over other libraries.

mod framed;
mod over_ring;
mod quic;
mod rival;
mod tls;
// The very window that chasse-packet uses, so that the rivals differ only in the cipher.
#[allow(dead_code)]
#[path = "../../../../crates/chasse-packet/src/window.rs"]
mod window;

use anyhow::{Result, ensure};

use self::rival::{BATCH_LEN, MTU, Rival, buffers};
use crate::environment::crate_version;
use crate::field::Entrant;
use crate::results::Role;
use crate::session::{Session, Suite};
use crate::timing::ns_each;

pub const SUITE: Suite = Suite {
    name: "adapters",
    about: "WireGuard, ESP, SSH and QUIC packets and rustls's records, against the same over ring",
    run,
};

fn run(session: &mut Session) -> Result<()> {
    for package in ["aws-lc-rs", "ring", "rustls"] {
        session.note_version(format!("{package} {}", crate_version(package)));
    }
    let wireguard = (framed::WireGuard::<false>::new, over_ring::WireGuard::new);
    packets(
        session,
        "WireGuard",
        wireguard,
        Some(framed::WireGuard::<true>::new),
    )?;
    let esp = (framed::Esp::<false>::new, over_ring::Esp::new);
    packets(session, "ESP", esp, Some(framed::Esp::<true>::new))?;
    let no_batch = None::<fn() -> framed::Ssh>;
    packets(
        session,
        "SSH",
        (framed::Ssh::new, over_ring::Ssh::new),
        no_batch,
    )?;
    packets(
        session,
        "QUIC",
        (quic::Keys::ours, quic::Keys::rings),
        no_batch,
    )?;
    tls::run(session)
}

/// The tables FORMAT-seal and FORMAT-open.
fn packets<Ours: Rival, Ring: Rival, Batch: Rival>(
    session: &mut Session,
    format: &str,
    (ours, ring): (impl Fn() -> Ours, impl Fn() -> Ring),
    batch: Option<impl Fn() -> Batch>,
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
            if let Some(batch) = &batch {
                entrants.push(entrant("chasse batch", Role::Ours, batch(), len, half));
            }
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
