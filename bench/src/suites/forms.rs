//! What each other way of calling chasse costs, beside the plain in-place call.

use std::hint::black_box;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use chacha20poly1305::{AeadInOut, KeyInit};
use chasse::{Backend, ChaCha20Poly1305, hazmat, parallel};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cipher::{AAD, Algorithm, Tag, nonce};
use crate::contestants::Entry;
use crate::driver::{self, OPEN, Operation, REJECT, SEAL_AND_OPEN, Work};
use crate::field::Entrant;
use crate::load::{KIB, Load, MIB};
use crate::results::{Report, Role, Sheet};
use crate::session::{Session, Suite};
use crate::tier::Tier;
use crate::traffic::{self, Buffer};

pub const SUITE: Suite = Suite {
    name: "forms",
    about: "Out of place, scatter/gather, XChaCha, forgeries and threads",
    run,
};

const AEAD: Algorithm = Algorithm::ChaCha20Poly1305;
const FITS: &str = "the text fits";
const IN_PLACE: &str = "chasse, in place";
const XCHACHA: &str = "chasse, XChaCha";
const HCHACHA: &str = "chasse, HChaCha20 alone";

fn run(session: &mut Session) -> Result<()> {
    let loads = session.sizes([64, 576, 1420, 4 * KIB, 16 * KIB, 64 * KIB]);
    let huge = session.sizes([64 * MIB]);
    for tier in session.tiers(&["avx2"]) {
        let baseline = |name| tier.ours(AEAD).named(name).in_role(Role::Peer);
        for (work, verb) in SEAL_AND_OPEN {
            forms(session, &tier, work, verb, &loads)?;
            let entries = [on_two_threads(tier.backend), baseline("chasse, 1 thread")];
            let id = tier.id(&format!("threads-{verb}"));
            session.race(&id, &tier.title(verb), work, &huge, &entries)?;
        }
        let forged = [tier.ours(AEAD).named("chasse, forged")];
        let groups = [
            (REJECT, &forged[..]),
            (OPEN, &[baseline("chasse, genuine")]),
        ];
        session.mixed_race(&tier.id("forgery"), &tier.title("open"), &loads, &groups)?;
    }
    session.add_sheet(xchacha_cost(&session.report));
    Ok(())
}

fn forms(session: &mut Session, tier: &Tier, work: Work, verb: &str, loads: &[Load]) -> Result<()> {
    let id = tier.id(verb);
    if !session.wants(&id) {
        return Ok(());
    }
    let entries = [
        tier.ours(AEAD).named(IN_PLACE).in_role(Role::Peer),
        in_pieces(tier.backend, 300),
        in_pieces(tier.backend, 1400),
        tier.ours(Algorithm::XChaCha20Poly1305).named(XCHACHA),
    ];
    let field = session.field(work, &entries);
    session.measure(&id, &tier.title(verb), loads, |load| {
        let mut entrants = field.entrants(load)?;
        entrants.push(out_of_place(tier.backend, work.operation, load.longest())?);
        // The public function takes no back end.
        if tier.backend == Backend::detect() {
            entrants.push(hchacha20()?);
        }
        Ok(entrants)
    })
}

/// Collecting the list of slices is timed too.
fn in_pieces(backend: Backend, piece: usize) -> Entry {
    let build = driver::aead(
        move |key| ChaCha20Poly1305::with_backend(key, backend),
        move |cipher, number, text| {
            let mut pieces: Vec<_> = text.chunks_mut(piece).collect();
            (cipher.seal_vectored_in_place(&nonce(number), AAD, &mut pieces)).expect(FITS)
        },
        move |cipher, number, text, tag| {
            let mut pieces: Vec<_> = text.chunks_mut(piece).collect();
            (cipher.open_vectored_in_place(&nonce(number), AAD, &mut pieces, tag)).is_ok()
        },
    );
    Entry::chasse(AEAD, build).named(format!("chasse, {piece}-byte pieces"))
}

fn on_two_threads(backend: Backend) -> Entry {
    static POOL: LazyLock<ThreadPool> =
        LazyLock::new(|| ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let build = driver::aead(
        move |key| ChaCha20Poly1305::with_backend(key, backend),
        |cipher, number, text| {
            let seal = || parallel::seal_in_place(cipher, &nonce(number), AAD, text);
            POOL.install(seal).expect(FITS)
        },
        |cipher, number, text, tag| {
            let open = || parallel::open_in_place(cipher, &nonce(number), AAD, text, tag);
            POOL.install(open).is_ok()
        },
    );
    Entry::chasse(AEAD, build).named("chasse, 2 threads")
}

/// The input survives, so one message serves for every call.
fn out_of_place(backend: Backend, operation: Operation, len: usize) -> Result<Entrant> {
    let (key, nonce) = (traffic::keys(1)[0], nonce::<12>(1));
    let (mut input, mut output) = (Buffer::new(len), Buffer::new(len));
    let mut expected = input.bytes().to_vec();
    let sealed = match operation {
        Operation::Seal => &mut expected[..],
        _ => input.bytes(),
    };
    let witness = chacha20poly1305::ChaCha20Poly1305::new(&key.into());
    let tag = witness.encrypt_inout_detached(&nonce.into(), AAD, sealed.into());
    let tag: Tag = tag.expect(FITS).into();

    let cipher = ChaCha20Poly1305::with_backend(&key, backend);
    let mut succeeds = move |output: &mut [u8]| match (operation, black_box(&nonce)) {
        (Operation::Seal, nonce) => cipher.seal_into(nonce, AAD, input.bytes(), output) == Ok(tag),
        (_, nonce) => (cipher.open_into(nonce, AAD, input.bytes(), output, &tag)).is_ok(),
    };
    output.bytes().fill(0);
    let agrees = succeeds(output.bytes()) && *output.bytes() == expected;
    ensure!(agrees, "chasse out of place and RustCrypto disagree");
    let job = move || assert!(succeeds(output.bytes()));
    Ok(Entrant::new("chasse, out of place", Role::Ours, job))
}

/// Each call waits for the one before, as XChaCha's cipher waits for its subkey.
fn hchacha20() -> Result<Entrant> {
    let (mut key, input) = (traffic::keys(1)[0], nonce::<16>(1));
    let expected = chacha20::hchacha::<chacha20::R20>(&key.into(), &input.into());
    let agrees = hazmat::hchacha20(&key, &input)[..] == expected[..];
    ensure!(agrees, "chasse's and RustCrypto's HChaCha20 disagree");
    let job = move || key = hazmat::hchacha20(&key, black_box(&input));
    Ok(Entrant::new(HCHACHA, Role::Aside, job))
}

fn xchacha_cost(report: &Report) -> Sheet {
    let header = ["Work", "Size", "XChaCha adds", "One HChaCha20"];
    let mut sheet = Sheet::new("xchacha", "What XChaCha adds, in ns", header);
    for table in &report.tables {
        // At larger sizes the difference drowns in the noise.
        let row = table.rows.iter().min_by_key(|row| row.size);
        let times = [XCHACHA, IN_PLACE, HCHACHA].map(|name| row?.ns(name));
        if let (Some(row), [Some(with), Some(without), Some(alone)]) = (row, times) {
            let [added, alone] = [with - without, alone].map(|ns| format!("{ns:.0} ns"));
            sheet.push(&table.title, [&row.label, &added, &alone]);
        }
    }
    sheet
}
