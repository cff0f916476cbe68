//! What each other way of calling chasse costs, beside the plain in-place call.

use std::hint::black_box;
use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};
use chacha20poly1305::{AeadInOut, KeyInit};
use chasse::{Backend, ChaCha20Poly1305, hazmat, parallel};

use super::Suite;
use crate::cipher::{AAD, Algorithm, Cipher, Key, Tag, nonce};
use crate::contestants::Entry;
use crate::driver;
use crate::load::{KIB, Load, MIB};
use crate::race::{Field, Operation};
use crate::results::{Role, Sheet};
use crate::session::{Entrant, Session};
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
        for (operation, verb) in Operation::SEAL_AND_OPEN {
            forms(session, &tier, (operation, verb), &loads)?;
            let entries = [on_two_threads(tier.backend)?, baseline("chasse, 1 thread")];
            session.race(
                &tier.id(&format!("threads-{verb}")),
                &tier.title(verb),
                operation,
                &huge,
                &entries,
            )?;
        }
        let (forged, genuine) = (
            [tier.ours(AEAD).named("chasse, forged")],
            [baseline("chasse, genuine")],
        );
        let groups = [
            (Operation::Reject.into(), &forged[..]),
            (Operation::Open.into(), &genuine[..]),
        ];
        session.mixed_race(&tier.id("forgery"), &tier.title("open"), &loads, &groups)?;
    }
    add_xchacha_cost(session, &loads);
    Ok(())
}

fn forms(
    session: &mut Session,
    tier: &Tier,
    (operation, verb): (Operation, &str),
    loads: &[Load],
) -> Result<()> {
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
    let mut field = Field::new(session, operation.into(), &entries);
    session.measure(&id, &tier.title(verb), loads, |load| {
        let mut entrants = field.entrants(load)?;
        entrants.push(out_of_place(tier.backend, operation, load.longest())?);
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
            cipher
                .seal_vectored_in_place(&nonce(number), AAD, &mut pieces)
                .expect(FITS)
        },
        move |cipher, number, text, tag| {
            let mut pieces: Vec<_> = text.chunks_mut(piece).collect();
            cipher
                .open_vectored_in_place(&nonce(number), AAD, &mut pieces, tag)
                .is_ok()
        },
    );
    Entry::chasse(AEAD, build).named(format!("chasse, {piece}-byte pieces"))
}

fn on_two_threads(backend: Backend) -> Result<Entry> {
    let pool = Rc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build()?);
    let build = driver::cipher(move |key| Threaded {
        pool: pool.clone(),
        cipher: ChaCha20Poly1305::with_backend(key, backend),
    });
    Ok(Entry::chasse(AEAD, build).named("chasse, 2 threads"))
}

struct Threaded {
    pool: Rc<rayon::ThreadPool>,
    cipher: ChaCha20Poly1305,
}

impl Cipher for Threaded {
    fn set_key(&mut self, key: &Key) {
        self.cipher = ChaCha20Poly1305::with_backend(key, self.cipher.backend());
    }

    fn seal(&mut self, number: u64, text: &mut [u8]) -> Tag {
        let cipher = &self.cipher;
        self.pool
            .install(|| parallel::seal_in_place(cipher, &nonce(number), AAD, text))
            .expect(FITS)
    }

    fn open(&mut self, number: u64, text: &mut [u8], tag: &Tag) -> bool {
        let cipher = &self.cipher;
        self.pool
            .install(|| parallel::open_in_place(cipher, &nonce(number), AAD, text, tag))
            .is_ok()
    }
}

/// The input survives, so one message serves for every call.
fn out_of_place(backend: Backend, operation: Operation, len: usize) -> Result<Entrant> {
    let (key, nonce) = (traffic::keys(1)[0], nonce::<12>(1));
    let (mut input, mut output) = (Buffer::new(len), Buffer::new(len));
    let mut expected = input.bytes().to_vec();
    let sealed = if operation == Operation::Seal {
        &mut expected[..]
    } else {
        input.bytes()
    };
    let witness = chacha20poly1305::ChaCha20Poly1305::new(&key.into());
    let tag: Tag = witness
        .encrypt_inout_detached(&nonce.into(), AAD, sealed.into())
        .map_err(|error| anyhow!("{error}"))?
        .into();

    let cipher = ChaCha20Poly1305::with_backend(&key, backend);
    let mut succeeds = move |output: &mut [u8]| match operation {
        Operation::Seal => {
            cipher.seal_into(black_box(&nonce), AAD, input.bytes(), output) == Ok(tag)
        }
        _ => cipher
            .open_into(black_box(&nonce), AAD, input.bytes(), output, &tag)
            .is_ok(),
    };
    output.bytes().fill(0);
    ensure!(
        succeeds(output.bytes()) && *output.bytes() == expected,
        "chasse out of place and RustCrypto disagree"
    );
    Ok(Entrant::new(
        "chasse, out of place",
        Role::Ours,
        move || assert!(succeeds(output.bytes())),
    ))
}

/// Each call waits for the one before, as XChaCha's cipher waits for its subkey.
fn hchacha20() -> Result<Entrant> {
    let (mut key, input) = (traffic::keys(1)[0], nonce::<16>(1));
    let expected = chacha20::hchacha::<chacha20::R20>(&key.into(), &input.into());
    ensure!(
        hazmat::hchacha20(&key, &input)[..] == expected[..],
        "chasse's and RustCrypto's HChaCha20 disagree"
    );
    Ok(Entrant::new(HCHACHA, Role::Aside, move || {
        key = hazmat::hchacha20(&key, black_box(&input))
    }))
}

fn add_xchacha_cost(session: &mut Session, loads: &[Load]) {
    let mut sheet = Sheet::new(
        "xchacha",
        "What XChaCha adds, in ns",
        ["Work", "Size", "XChaCha adds", "One HChaCha20"],
    );
    for table in &session.report.tables {
        // At larger sizes the difference drowns in the noise.
        let row = loads
            .iter()
            .min_by_key(|load| load.longest())
            .and_then(|&load| session.report.row(&table.id, load));
        let cells = row.and_then(|row| {
            let (added, alone) = (row.ns(XCHACHA)? - row.ns(IN_PLACE)?, row.ns(HCHACHA)?);
            Some(vec![
                table.title.clone(),
                row.label.clone(),
                format!("{added:.0} ns"),
                format!("{alone:.0} ns"),
            ])
        });
        sheet.rows.extend(cells);
    }
    session.add_sheet(sheet);
}
