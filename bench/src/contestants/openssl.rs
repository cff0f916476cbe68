//! OpenSSL through EVP, with the algorithm fetched and the contexts keyed beforehand.

use std::cell::RefCell;
use std::ffi::CStr;
use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Result, ensure};
use chasse_libcrypto::{Cipher as Name, CipherContext, Data, Direction};
use chasse_libcrypto::{Libcrypto, MacContext, Refused};

use super::entry::{Limit, Offer, installed};
use crate::cipher::{AAD, Algorithm, Cipher, Key, Tag, nonce};
use crate::driver::{self, Builder};

const BLOCK: usize = 16;
const WORKS: &str = "OpenSSL accepts the call";

const MASK_VARIABLE: &str = "OPENSSL_ia32cap";
// The first word holds CPUID leaf 1 (EDX, then ECX), the second leaf 7 (EBX, then ECX).
const CLMUL: u64 = 1 << 33;
const XOP: u64 = 1 << 43;
const AES_NI: u64 = 1 << 57;
const AVX: u64 = 1 << 60;
const AVX2: u64 = 1 << 5;
/// F, DQ, IFMA, CD, BW and VL.
const AVX512: u64 = 1 << 16 | 1 << 17 | 1 << 21 | 1 << 28 | 1 << 30 | 1 << 31;
const VAES_AND_VPCLMUL: u64 = 1 << 41 | 1 << 42;

pub fn offer(algorithm: Algorithm, limit: Limit) -> Option<Offer> {
    // One copy for each limit, so that masked and unmasked ones can take turns.
    static COPIES: [OnceLock<Result<Libcrypto, String>>; 5] = [const { OnceLock::new() }; 5];
    let name = match algorithm {
        Algorithm::ChaCha20Poly1305 => Some(Name::ChaCha20Poly1305),
        Algorithm::Aes128Gcm => Some(Name::Aes128Gcm),
        Algorithm::Aes256Gcm => Some(Name::Aes256Gcm),
        Algorithm::ChaCha20 => Some(Name::ChaCha20),
        Algorithm::Aes256Ctr => Some(Name::Aes256Ctr),
        Algorithm::Aes256Cbc => Some(Name::Aes256Cbc),
        Algorithm::Camellia256Cbc => Some(Name::Camellia256Cbc),
        Algorithm::Poly1305 => None,
        _ => return None,
    };
    let masks = match limit {
        Limit::None => [0, 0],
        Limit::Avx2 => [0, AVX512],
        Limit::Ssse3 => [AVX | XOP, AVX2 | AVX512],
        Limit::NoAesHardware => [AES_NI | CLMUL, VAES_AND_VPCLMUL],
        Limit::NoSimd => return None,
    };
    let library = COPIES[limit as usize].get_or_init(|| {
        load(&installed("bench-peers/lib/libcrypto.so")?, masks).map_err(|e| format!("{e:#}"))
    });
    Some(library.clone().map(|library| {
        let build = name.map_or_else(|| poly1305(library), |name| evp(library, name, c""));
        (version(library), build)
    }))
}

pub fn version(library: Libcrypto) -> String {
    let words = library.version();
    words.split(' ').nth(1).unwrap_or(&words).into()
}

/// libcrypto reads its mask once, as it loads, and the loader maps each file once. Hence the copy.
#[allow(unsafe_code)]
fn load(path: &Path, masks: [u64; 2]) -> Result<Libcrypto> {
    if masks == [0, 0] {
        return Libcrypto::open(Some(path.as_ref()));
    }
    // Beside the original, because the temporary folder may forbid running code.
    let copy = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
    fs::copy(path, &copy)?;

    let previous = env::var_os(MASK_VARIABLE);
    // SAFETY: the only other threads are idle workers, which never read the environment.
    unsafe { env::set_var(MASK_VARIABLE, format!("~{:#x}:~{:#x}", masks[0], masks[1])) };
    let loaded = Libcrypto::open(Some(copy.path().as_ref())).map(|it| (it, it.cpu_settings()));
    // SAFETY: as above. aws-lc reads the same variable, so it must not stay.
    unsafe {
        match previous {
            Some(previous) => env::set_var(MASK_VARIABLE, previous),
            None => env::remove_var(MASK_VARIABLE),
        }
    }
    let (library, settings) = loaded?;
    let is_masked = shows_mask(&settings, masks);
    ensure!(is_masked, "it ignored its mask, which works on x86-64 only");
    Ok(library)
}

/// Whether a line such as `OPENSSL_ia32cap=0x7f:0x40:0x0 env:~0x1` lacks every masked bit.
fn shows_mask(settings: &str, masks: [u64; 2]) -> bool {
    let (_, words) = settings.split_once("ia32cap=").unwrap_or_default();
    let parse = |word: &str| u64::from_str_radix(word.trim_start_matches("0x"), 16).ok();
    let mut words = words.split([':', ' ']).map_while(parse);
    (masks.iter()).all(|mask| words.next().is_some_and(|word| word & mask == 0))
}

/// A cipher of the provider that `query` picks.
pub fn evp(library: Libcrypto, name: Name, query: &'static CStr) -> Builder {
    let context = move |direction| {
        let mut context = CipherContext::new(library, name, query).expect(WORKS);
        context.init(direction, None, None).expect(WORKS);
        context
    };
    driver::cipher(move |key| Evp {
        name,
        contexts: [Direction::Encrypt, Direction::Decrypt].map(context),
        pending_keys: [Some(*key); 2],
    })
}

struct Evp {
    name: Name,
    /// For sealing, and for opening.
    contexts: [CipherContext; 2],
    /// A new key goes in with the next IV, which saves a call and keys only the direction in use.
    pending_keys: [Option<Key>; 2],
}

impl Evp {
    /// Opens if there is a tag, and seals if not.
    #[inline(always)]
    fn apply(&mut self, number: u64, text: &mut [u8], tag: Option<&Tag>) -> Result<Tag, Refused> {
        let side = usize::from(tag.is_some());
        let (context, key) = (&mut self.contexts[side], self.pending_keys[side].take());
        match self.name {
            Name::ChaCha20 | Name::Aes256Ctr => {
                // ChaCha20's IV starts with the 32-bit block counter.
                let shift = if self.name == Name::ChaCha20 { 64 } else { 32 };
                context.start(
                    key.as_ref(),
                    &(u128::from(number) << shift).to_le_bytes(),
                    None,
                )?;
                context.update(Data::InPlace(text)).map(|_| Tag::default())
            }
            Name::Aes256Cbc | Name::Camellia256Cbc => {
                let (blocks, rest) = text.split_at_mut(text.len() / BLOCK * BLOCK);
                let mut last = [(BLOCK - rest.len()) as u8; BLOCK];
                last[..rest.len()].copy_from_slice(rest);
                last = *tag.unwrap_or(&last);
                context.start(key.as_ref(), &nonce(number), None)?;
                context.update(Data::InPlace(blocks))?;
                context.update(Data::InPlace(&mut last))?;
                rest.copy_from_slice(&tag.map_or([0; BLOCK], |_| last)[..rest.len()]);
                Ok(last)
            }
            _ => {
                context.start(key.as_ref(), &nonce(number), tag)?;
                context.update(Data::Associated(AAD))?;
                context.update(Data::InPlace(text))?;
                context.finish()?;
                tag.map_or_else(|| context.tag(), |tag| Ok(*tag))
            }
        }
    }
}

impl Cipher for Evp {
    fn set_key(&mut self, key: &Key) {
        self.pending_keys = [Some(*key); 2];
    }

    fn seal(&mut self, number: u64, text: &mut [u8]) -> Tag {
        self.apply(number, text, None).expect(WORKS)
    }

    fn open(&mut self, number: u64, text: &mut [u8], tag: &Tag) -> bool {
        self.apply(number, text, Some(tag)).is_ok()
    }
}

fn poly1305(library: Libcrypto) -> Builder {
    let context = RefCell::new(MacContext::new(library, c"").expect(WORKS));
    let context = &*Box::leak(Box::new(context));
    driver::mac(move |key, text| {
        let (mut context, mut tag) = (context.borrow_mut(), Tag::default());
        context.init(Some(key)).expect(WORKS);
        context.update(text).expect(WORKS);
        context.finish(&mut tag).expect(WORKS);
        tag
    })
}

#[test]
fn a_mask_that_took_no_effect_is_noticed() {
    let is_masked = |settings| shows_mask(settings, [0, AVX512]);
    assert!(is_masked("OPENSSL_ia32cap=0xff:0x20:0x0 env:~0x0:~0xd023"));
    assert!(!is_masked("OPENSSL_ia32cap=0xff:0x10020:0x0"));
    assert!(!is_masked("OPENSSL_armcap=0xbd"));
}
