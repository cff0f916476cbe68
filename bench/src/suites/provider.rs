//! The OpenSSL provider beside the built-in ciphers, in the system's libcrypto.

use std::ffi::CStr;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use chasse_libcrypto::{Cipher, CipherContext, Data, Direction, Libcrypto};

use crate::cipher::Algorithm::{Aes128Gcm, ChaCha20Poly1305};
use crate::contestants::{Entry, openssl};
use crate::driver::SEAL_AND_OPEN;
use crate::field::Entrant;
use crate::load::{KIB, Load};
use crate::results::Role;
use crate::session::{Session, Suite};
use crate::timing::ns_each;

pub const SUITE: Suite = Suite {
    name: "provider",
    about: "The OpenSSL provider against the built-in ciphers, through EVP",
    run,
};

const OURS: &CStr = c"provider=chasse";
const BUILT_IN: &CStr = c"provider=default";

static LIBRARY: LazyLock<Result<Libcrypto, String>> =
    LazyLock::new(|| load().map_err(|error| format!("{error:#}")));

#[allow(unsafe_code)]
fn load() -> Result<Libcrypto> {
    let library = Libcrypto::open(None)?;
    // SAFETY: this is the provider's own entry point.
    unsafe { library.register_provider(c"chasse", chasse_openssl::OSSL_provider_init) }?;
    library.load_provider(c"default")?;
    library.load_provider(c"chasse")?;
    Ok(library)
}

fn run(session: &mut Session) -> Result<()> {
    let entry = |name, algorithm, cipher, query| {
        let offer = |it| (openssl::version(it), openssl::evp(it, cipher, query));
        Entry::new("OpenSSL", algorithm, LIBRARY.clone().map(offer)).named(name)
    };
    let chacha = |name, query| entry(name, ChaCha20Poly1305, Cipher::ChaCha20Poly1305, query);
    let entries = [
        chacha("chasse", OURS).in_role(Role::Ours),
        chacha("built-in", BUILT_IN),
        entry("AES-128-GCM", Aes128Gcm, Cipher::Aes128Gcm, BUILT_IN).aside(),
    ];
    let loads = session.sizes([16, 64, 256, KIB, 1420, 8 * KIB, 16 * KIB]);
    for (work, verb) in SEAL_AND_OPEN {
        let title = format!("{verb} a whole record");
        session.race(verb, &title, work, &loads, &entries)?;
    }
    // Without the library, the tables above have named both as missing.
    let library = LIBRARY.clone().ok();
    let updates = |load| library.map_or(Ok(Vec::new()), |it| updates(it, load));
    session.measure("update", "one update of a long message", &loads, updates)
}

/// What `openssl speed -evp` times: one message that grows by the same piece again and again.
fn updates(library: Libcrypto, load: Load) -> Result<Vec<Entrant>> {
    let (mut entrants, mut tags) = (Vec::new(), Vec::new());
    for (name, role, query) in [
        ("chasse", Role::Ours, OURS),
        ("built-in", Role::Peer, BUILT_IN),
    ] {
        let mut context = CipherContext::new(library, Cipher::ChaCha20Poly1305, query)?;
        let mut piece = vec![0; load.longest()];
        let mut message = move |context: &mut CipherContext, pieces| {
            context.init(Direction::Encrypt, Some(&[1; 32]), Some(&[2; 16]))?;
            let mut update = |_| _ = context.update(Data::InPlace(&mut piece)).expect("it fits");
            anyhow::Ok(ns_each(pieces, || (0..pieces).for_each(&mut update)))
        };
        message(&mut context, 101)?;
        context.finish()?;
        tags.push(context.tag()?);
        let job = move |pieces| message(&mut context, pieces);
        entrants.push(Entrant::self_timed(name, role, job));
    }
    ensure!(tags[0] == tags[1], "the two ciphers disagree");
    Ok(entrants)
}
