//! Seals one message of each length, between two calls of [`boundary`]. `scripts/estimate` traces
//! this program and looks at what ran between them. On x86-64 the program traces itself.

use std::hint::black_box;
use std::process::ExitCode;

use chasse::{Backend, ChaCha20Poly1305, TAG_LEN};
use ring::aead::{self, Aad, LessSafeKey, Nonce, UnboundKey};

const USAGE: &str = "usage: chasse-counts BACKEND|ring|ring-aes-128-gcm LENGTH...";

const KEY: [u8; 32] = [7; 32];
const NONCE: [u8; 12] = [9; 12];
/// As long as a TLS 1.2 record's.
const AAD: [u8; 13] = [3; 13];

/// The tracer finds this by name.
#[inline(never)]
fn boundary() {
    black_box(());
}

fn mark_out(lengths: &[usize], seal: impl Fn(&mut [u8]) -> [u8; TAG_LEN]) {
    // Any set-up that waits for the first call happens here.
    black_box(seal(&mut [0]));
    for &len in lengths {
        let mut text = vec![0; len];
        let mut work = || {
            boundary();
            black_box(seal(black_box(&mut text)));
            boundary();
        };
        if cfg!(target_arch = "x86_64") {
            let mut trace = String::new();
            let mut note = |address, _| trace += &format!("{address:x}\n");
            chasse_counts::trace(&mut work, &mut note).expect("ptrace is permitted");
            print!("{trace}");
        } else {
            work();
        }
    }
}

fn mark_out_chasse(backend: Backend, lengths: &[usize]) {
    let cipher = ChaCha20Poly1305::with_backend(&KEY, backend);
    mark_out(lengths, |text| {
        let tag = cipher.seal_in_place(black_box(&NONCE), black_box(&AAD), text);
        tag.expect("the text is short enough")
    });
}

fn mark_out_ring(algorithm: &'static aead::Algorithm, lengths: &[usize]) {
    let key = UnboundKey::new(algorithm, &KEY[..algorithm.key_len()]);
    let key = LessSafeKey::new(key.expect("the key has the algorithm's length"));
    mark_out(lengths, |text| {
        let nonce = Nonce::assume_unique_for_key(*black_box(&NONCE));
        let tag = key.seal_in_place_separate_tag(nonce, Aad::from(black_box(&AAD[..])), text);
        let tag = tag.expect("the text is short enough");
        tag.as_ref().try_into().expect("a tag has 16 bytes")
    });
}

fn run() -> Result<(), String> {
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().ok_or(USAGE)?;
    let lengths: Result<Vec<usize>, _> = arguments.map(|length| length.parse()).collect();
    let lengths = lengths.map_err(|_| USAGE)?;
    match &*name {
        "ring" => mark_out_ring(&aead::CHACHA20_POLY1305, &lengths),
        "ring-aes-128-gcm" => mark_out_ring(&aead::AES_128_GCM, &lengths),
        _ => {
            let missing = || format!("this CPU has no back end called {name}");
            mark_out_chasse(Backend::from_name(&name).ok_or_else(missing)?, &lengths);
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let result = run().inspect_err(|message| eprintln!("{message}"));
    result.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
