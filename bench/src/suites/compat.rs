//! chasse-compat beside the crates that it replaces, through the same traits.

use std::hint::black_box;

use anyhow::{Result, ensure};
use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
use chasse_compat as ours;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::environment::crate_version;
use crate::field::Entrant;
use crate::results::Role;
use crate::session::{Session, Suite};

pub const SUITE: Suite = Suite {
    name: "compat",
    about: "chasse-compat against RustCrypto and rand_chacha",
    run,
};

/// Fills or encrypts a buffer.
trait Call: FnMut(&mut [u8]) + 'static {}
impl<F: FnMut(&mut [u8]) + 'static> Call for F {}

fn run(session: &mut Session) -> Result<()> {
    for package in ["chacha20", "chacha20poly1305", "rand_chacha"] {
        session.note_version(format!("{package} {}", crate_version(package)));
    }
    let (sizes, names) = ([64, 1420, 16384], ["encrypt", "ChaCha20Poly1305, encrypt"]);
    let aeads = (
        encrypt::<ours::chacha20poly1305::ChaCha20Poly1305>,
        encrypt::<ChaCha20Poly1305>,
    );
    compare(session, names, &sizes, aeads)?;
    let streams = (stream::<ours::chacha20::ChaCha20>, stream::<ChaCha20>);
    compare(session, ["chacha20", "ChaCha20, new key"], &sizes, streams)?;
    generator::<ours::rand_chacha::ChaCha8Rng, rand_chacha::ChaCha8Rng>(session, 8)?;
    generator::<ours::rand_chacha::ChaCha12Rng, rand_chacha::ChaCha12Rng>(session, 12)?;
    generator::<ours::rand_chacha::ChaCha20Rng, rand_chacha::ChaCha20Rng>(session, 20)
}

fn compare<Ours: Call, Theirs: Call>(
    session: &mut Session,
    [id, title]: [&str; 2],
    sizes: &[usize],
    (ours, theirs): (impl Fn() -> Ours, impl Fn() -> Theirs),
) -> Result<()> {
    session.measure(id, title, &session.sizes(sizes.to_vec()), |load| {
        let (mut ours, mut theirs) = (ours(), theirs());
        let (mut a, mut b) = (vec![0; load.longest()], vec![0; load.longest()]);
        ours(&mut a);
        theirs(&mut b);
        ensure!(a == b, "chasse-compat and the replaced crate disagree");
        Ok(vec![
            Entrant::new("chasse", Role::Ours, move || ours(black_box(&mut a))),
            Entrant::new("replaced crate", Role::Peer, move || {
                theirs(black_box(&mut b))
            }),
        ])
    })
}

fn encrypt<A: AeadInOut + KeyInit + 'static>() -> impl Call {
    let cipher = A::new(&Default::default());
    move |text: &mut [u8]| {
        let nonce = black_box(Default::default());
        black_box(cipher.encrypt_inout_detached(&nonce, &[0; 13], text.into())).unwrap();
    }
}

fn stream<S: KeyIvInit + StreamCipher>() -> impl Call {
    |text: &mut [u8]| {
        S::new(&black_box(Default::default()), &Default::default()).apply_keystream(text)
    }
}

fn generator<Ours, Theirs>(session: &mut Session, rounds: u8) -> Result<()>
where
    Ours: Rng + SeedableRng + 'static,
    Theirs: Rng + SeedableRng + 'static,
{
    let (id, name) = (format!("rng{rounds}"), format!("ChaCha{rounds}Rng"));
    let drawing = (draw::<Ours>, draw::<Theirs>);
    compare(session, [&id, &name], &[8, 32, 1024, 16384], drawing)?;
    let seeding = (seed_and_draw::<Ours>, seed_and_draw::<Theirs>);
    let (id, name) = (id + "-seed", name + ", seeded afresh");
    compare(session, [&id, &name], &[8], seeding)
}

/// Eight bytes are one `next_u64`, and any other number a `fill_bytes`.
fn fill(rng: &mut impl Rng, bytes: &mut [u8]) {
    match <&mut [u8; 8]>::try_from(&mut *bytes) {
        Ok(word) => *word = rng.next_u64().to_le_bytes(),
        Err(_) => rng.fill_bytes(bytes),
    }
}

fn draw<R: Rng + SeedableRng + 'static>() -> impl Call {
    let mut rng = R::seed_from_u64(1);
    move |bytes: &mut [u8]| fill(&mut rng, bytes)
}

fn seed_and_draw<R: Rng + SeedableRng>() -> impl Call {
    |bytes: &mut [u8]| fill(&mut R::from_seed(black_box(Default::default())), bytes)
}
