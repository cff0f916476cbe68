//! chasse-packet and chasse-rustls, beside the same protocols over other libraries.

mod framed;
mod over_ring;
mod quic;
mod rival;
mod tls;
mod tls_records;
mod window;

use anyhow::{Result, ensure};

use self::rival::{BATCH_LEN, FEW_SESSIONS, MANY_SESSIONS, MTU, Rival, buffers};
use crate::environment::crate_version;
use crate::field::Entrant;
use crate::load::Load;
use crate::results::Role;
use crate::session::{Session, Suite};
use crate::timing::ns_each;

pub const SUITE: Suite = Suite {
    name: "adapters",
    about: "WireGuard, ESP, SSH and QUIC packets and rustls's records, against the same over ring",
    run,
};

const MANY: &str = ", many sessions";

fn run(session: &mut Session) -> Result<()> {
    for package in ["aws-lc-rs", "ring", "rustls"] {
        session.note_version(format!("{package} {}", crate_version(package)));
    }
    // The system hands out its scattered pages first, and thousands of sessions are up to a fifth slower
    // on those. This takes them, so that it doesn't matter whose sessions are made first.
    let _ballast = std::hint::black_box(vec![1_u8; 1 << 30]);
    for (sessions, suffix) in [(FEW_SESSIONS, ""), (MANY_SESSIONS, MANY)] {
        let loads = match sessions {
            FEW_SESSIONS => usual_loads(session),
            _ => many_loads(session),
        };
        let wireguard = (
            || framed::WireGuard::<false>::new(sessions),
            || over_ring::WireGuard::new(sessions),
        );
        let batch = Some(|| framed::WireGuard::<true>::new(sessions));
        packets(session, ("WireGuard", suffix), &loads, wireguard, batch)?;
        let esp = (
            || framed::Esp::<false>::new(sessions),
            || over_ring::Esp::new(sessions),
        );
        let batch = Some(|| framed::Esp::<true>::new(sessions));
        packets(session, ("ESP", suffix), &loads, esp, batch)?;
    }
    let (loads, no_batch) = (usual_loads(session), None::<fn() -> framed::Ssh>);
    let ssh = (framed::Ssh::new, over_ring::Ssh::new);
    packets(session, ("SSH", ""), &loads, ssh, no_batch)?;
    packets(
        session,
        ("QUIC", ""),
        &loads,
        (quic::Keys::ours, quic::Keys::rings),
        no_batch,
    )?;
    let records = (tls_records::Records::ours, tls_records::Records::rings);
    let loads = many_loads(session);
    packets(session, ("TLS", MANY), &loads, records, no_batch)?;
    tls::run(session)
}

fn usual_loads(session: &Session) -> Vec<Load> {
    session.sizes_within(..=MTU, [64, 256, 576, MTU])
}

fn many_loads(session: &Session) -> Vec<Load> {
    session.sizes_within(64..=MTU, [64, 256, MTU])
}

/// The tables FORMAT-seal and FORMAT-open. A `suffix` ends their titles and their names.
fn packets<Ours: Rival, Ring: Rival, Batch: Rival>(
    session: &mut Session,
    (format, suffix): (&str, &str),
    loads: &[Load],
    (ours, ring): (impl Fn() -> Ours, impl Fn() -> Ring),
    batch: Option<impl Fn() -> Batch>,
) -> Result<()> {
    for (half, verb) in ["seal", "open"].into_iter().enumerate() {
        let title = format!("{format} {verb}{suffix}");
        let id = title.to_lowercase().replace(',', "").replace(' ', "-");
        session.measure(&id, &title, loads, |load| {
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
