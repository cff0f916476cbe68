//! Many packets in one call, each with its own key. The peers take them one by one.

use std::array;
use std::hint::black_box;

use anyhow::{Result, ensure};
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use chasse::{Backend, batch, quic::HeaderKey};

use crate::cipher::{Algorithm::ChaCha20Poly1305, Key};
use crate::contestants::{batched, peers};
use crate::driver::SEAL_AND_OPEN;
use crate::field::Entrant;
use crate::load::Load;
use crate::results::Role;
use crate::session::{Session, Suite};
use crate::traffic::{self, Pattern};

pub const SUITE: Suite = Suite {
    name: "batches",
    about: "Batches of packets and of QUIC header masks, with 32 keys",
    run,
};

const PACKETS: usize = 32;

fn run(session: &mut Session) -> Result<()> {
    let loads = session.loads([64, 128, 256, 576, 1420], &[Load::Imix]);
    for tier in session.tiers(&["avx2"]) {
        let backend = tier.backend;
        let single = tier.ours(ChaCha20Poly1305).named("chasse, single calls");
        let ours = vec![
            batched::<PACKETS>(backend).named("chasse, batch of 32"),
            single.clone().aside(),
        ];
        let large = [ours, peers(ChaCha20Poly1305, tier.limit)].concat();
        let small = [
            batched::<1>(backend).named("chasse, batch of 1"),
            batched::<2>(backend).named("chasse, batch of 2"),
            single.in_role(Role::Peer),
        ];
        for (work, verb) in SEAL_AND_OPEN {
            let work = work.on(Pattern::InTurn(PACKETS));
            let title = tier.race_title(&format!("batch {verb}"));
            session.race(&tier.id(verb), &title, work, &loads, &large)?;
            let id = tier.id(&format!("small-{verb}"));
            session.race(&id, &tier.title(verb), work, &loads, &small)?;
        }

        // A sample has one size, whatever --sizes says.
        let sample = [Load::Size(size_of::<Sample>())];
        let (id, title) = (tier.id("masks"), tier.race_title("QUIC header mask"));
        session.measure(&id, &title, &sample, |_| mask_entrants(backend))?;
    }
    Ok(())
}

type Sample = [u8; 16];
type Masks = [[u8; 5]; PACKETS];
type Masker = Box<dyn Fn(&[Sample; PACKETS]) -> Masks>;

fn mask_entrants(backend: Backend) -> Result<Vec<Entrant>> {
    let keys = traffic::keys(PACKETS);
    let samples: [Sample; PACKETS] = array::from_fn(|index| [index as u8; 16]);
    let expected: Masks = array::from_fn(|index| mask_by_rustcrypto(&keys[index], &samples[index]));
    let entrant = |name: &str, role, masks: Masker| {
        ensure!(
            masks(&samples) == expected,
            "{name} and RustCrypto disagree"
        );
        let job = move || _ = black_box(masks(black_box(&samples)));
        Ok(Entrant::new(name, role, job).of_messages(PACKETS))
    };

    let our_keys =
        || array::from_fn::<_, PACKETS, _>(|index| HeaderKey::with_backend(&keys[index], backend));
    let (batch_keys, single_keys) = (our_keys(), our_keys());
    let in_a_batch = move |samples: &[Sample; PACKETS]| {
        let requests: [_; PACKETS] = array::from_fn(|index| (&batch_keys[index], &samples[index]));
        let mut masks = Masks::default();
        batch::header_masks(&requests, &mut masks).expect("there is a mask for each request");
        masks
    };
    let singly = move |samples: &[Sample; PACKETS]| {
        array::from_fn(|index| single_keys[index].mask(&samples[index]))
    };
    macro_rules! peer {
        ($library:ident) => {{
            use $library::aead::quic::{CHACHA20, HeaderProtectionKey};
            let key =
                |index: usize| HeaderProtectionKey::new(&CHACHA20, &keys[index]).expect("32 bytes");
            let keys: [_; PACKETS] = array::from_fn(key);
            Box::new(move |samples| {
                array::from_fn(|index| keys[index].new_mask(&samples[index]).expect("16 bytes"))
            })
        }};
    }
    Ok(vec![
        entrant("chasse, batch of 32", Role::Ours, Box::new(in_a_batch))?,
        entrant("chasse, single calls", Role::Ours, Box::new(singly))?,
        entrant("ring", Role::Peer, peer!(ring))?,
        entrant("aws-lc-rs", Role::Peer, peer!(aws_lc_rs))?,
    ])
}

/// RFC 9001, section 5.4.4: the sample is the block counter and then the nonce.
fn mask_by_rustcrypto(key: &Key, sample: &Sample) -> [u8; 5] {
    let counter = u32::from_le_bytes(array::from_fn(|index| sample[index]));
    let nonce: [u8; 12] = array::from_fn(|index| sample[4 + index]);
    let (mut stream, mut mask) = (chacha20::ChaCha20::new(key.into(), &nonce.into()), [0; 5]);
    stream.seek(u64::from(counter) * 64);
    stream.apply_keystream(&mut mask);
    mask
}
