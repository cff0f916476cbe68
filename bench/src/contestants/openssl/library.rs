//! Loads one copy of libcrypto for each limit, so that masked and unmasked ones can take turns.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{env, fs, ptr};

use crate::contestants::Limit;
use crate::contestants::shared_library::{SharedLibrary, c_functions, installed, owned_string};

pub type Handle = *mut c_void;

const MASK_VARIABLE: &str = "OPENSSL_ia32cap";
const OPENSSL_VERSION_STRING: c_int = 6;
const OPENSSL_INFO_CPU_SETTINGS: c_int = 1008;
const OSSL_PARAM_OCTET_STRING: c_uint = 5;

// The first word holds CPUID leaf 1 (EDX, then ECX), the second leaf 7 (EBX, then ECX).
const CLMUL: u64 = 1 << 33;
const XOP: u64 = 1 << 43;
const AES_NI: u64 = 1 << 57;
const AVX: u64 = 1 << 60;
const AVX2: u64 = 1 << 5;
/// F, DQ, IFMA, CD, BW and VL.
const AVX512: u64 = 1 << 16 | 1 << 17 | 1 << 21 | 1 << 28 | 1 << 30 | 1 << 31;
const VAES_AND_VPCLMUL: u64 = 1 << 41 | 1 << 42;

c_functions!(pub Api {
    OpenSSL_version(c_int) -> *const c_char;
    OPENSSL_info(c_int) -> *const c_char;
    EVP_CIPHER_fetch(Handle, *const c_char, *const c_char) -> Handle;
    EVP_CIPHER_free(Handle);
    EVP_CIPHER_CTX_new() -> Handle;
    EVP_CIPHER_CTX_free(Handle);
    EVP_CIPHER_CTX_set_padding(Handle, c_int) -> c_int;
    EVP_CIPHER_CTX_get_params(Handle, *mut Param) -> c_int;
    EVP_CipherInit_ex2(Handle, Handle, *const u8, *const u8, c_int, *const Param) -> c_int;
    EVP_CipherUpdate(Handle, *mut u8, *mut c_int, *const u8, c_int) -> c_int;
    EVP_CipherFinal_ex(Handle, *mut u8, *mut c_int) -> c_int;
    EVP_MAC_fetch(Handle, *const c_char, *const c_char) -> Handle;
    EVP_MAC_free(Handle);
    EVP_MAC_CTX_new(Handle) -> Handle;
    EVP_MAC_CTX_free(Handle);
    EVP_MAC_init(Handle, *const u8, usize, *const Param) -> c_int;
    EVP_MAC_update(Handle, *const u8, usize) -> c_int;
    EVP_MAC_final(Handle, *mut u8, *mut usize, usize) -> c_int;
});

/// `OSSL_PARAM`.
#[repr(C)]
pub struct Param {
    key: *const c_char,
    data_type: c_uint,
    data: *mut u8,
    data_size: usize,
    return_size: usize,
}

impl Param {
    /// A list of one byte string.
    pub fn list(key: &'static CStr, bytes: &mut [u8]) -> [Self; 2] {
        let (data_size, data) = (bytes.len(), bytes.as_mut_ptr());
        [
            Self {
                key: key.as_ptr(),
                data_type: OSSL_PARAM_OCTET_STRING,
                data,
                data_size,
                return_size: usize::MAX,
            },
            Self {
                key: ptr::null(),
                data_type: 0,
                data: ptr::null_mut(),
                data_size: 0,
                return_size: 0,
            },
        ]
    }
}

type Loaded = Result<(String, &'static Api), String>;

/// The version and functions of a libcrypto that keeps to `limit`.
pub fn under(limit: Limit) -> Loaded {
    thread_local!(static COPIES: RefCell<Vec<(Limit, Loaded)>> = const { RefCell::new(Vec::new()) });
    COPIES.with_borrow_mut(|copies| {
        if let Some((_, loaded)) = copies.iter().find(|copy| copy.0 == limit) {
            return loaded.clone();
        }
        let loaded = load(limit);
        copies.push((limit, loaded.clone()));
        loaded
    })
}

fn load(limit: Limit) -> Loaded {
    let path = installed("bench-peers/lib/libcrypto.so")?;
    let api = match limit {
        Limit::None => Api::resolve(SharedLibrary::load(&path)?)?,
        Limit::Avx2 => load_masked(&path, [0, AVX512])?,
        Limit::Ssse3 => load_masked(&path, [AVX | XOP, AVX2 | AVX512])?,
        Limit::NoAesHardware => load_masked(&path, [AES_NI | CLMUL, VAES_AND_VPCLMUL])?,
        Limit::NoSimd => return Err("it can't be held to scalar code".into()),
    };
    // SAFETY: it returns a static C string.
    let version = unsafe { owned_string((api.OpenSSL_version)(OPENSSL_VERSION_STRING)) };
    Ok((version.unwrap_or_default(), api))
}

/// libcrypto reads its mask once, as it loads, and the loader maps each file once. Hence the copy.
fn load_masked(path: &std::path::Path, masks: [u64; 2]) -> Result<&'static Api, String> {
    // Beside the original, because the temporary folder may forbid running code.
    let copy = tempfile::NamedTempFile::new_in(path.with_file_name(""))
        .and_then(|copy| fs::copy(path, &copy).map(|_| copy))
        .map_err(|error| format!("it can't be copied for masking: {error}"))?;

    let previous = env::var_os(MASK_VARIABLE);
    // SAFETY: the only other threads are idle workers, which never read the environment.
    unsafe { env::set_var(MASK_VARIABLE, format!("~{:#x}:~{:#x}", masks[0], masks[1])) };
    let loaded = SharedLibrary::load(copy.path())
        .and_then(Api::resolve)
        .map(|api| {
            // SAFETY: it returns null or a static C string.
            (api, unsafe {
                owned_string((api.OPENSSL_info)(OPENSSL_INFO_CPU_SETTINGS))
            })
        });
    // SAFETY: as above. aws-lc reads the same variable, so it must not stay.
    unsafe {
        match previous {
            Some(previous) => env::set_var(MASK_VARIABLE, previous),
            None => env::remove_var(MASK_VARIABLE),
        }
    }

    let (api, settings) = loaded?;
    let is_masked = settings.is_some_and(|settings| shows_mask(&settings, masks));
    is_masked
        .then_some(api)
        .ok_or_else(|| "it ignored its CPU mask, which works on x86-64 only".into())
}

/// Whether the capabilities in a line such as `OPENSSL_ia32cap=0x7f:0x40:0x0 env:~0x1` lack every masked bit.
fn shows_mask(settings: &str, masks: [u64; 2]) -> bool {
    let words = settings
        .split_once("ia32cap=")
        .map_or("", |(_, words)| words);
    let mut words = words
        .split([':', ' '])
        .map(|word| u64::from_str_radix(word.trim_start_matches("0x"), 16));
    masks.iter().all(|mask| {
        words
            .next()
            .is_some_and(|word| word.is_ok_and(|word| word & mask == 0))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_that_took_no_effect_is_noticed() {
        assert!(shows_mask(
            "OPENSSL_ia32cap=0xff:0x20:0x0 env:~0x0:~0xd0230000",
            [0, AVX512]
        ));
        assert!(!shows_mask("OPENSSL_ia32cap=0xff:0x10020:0x0", [0, AVX512]));
        assert!(!shows_mask("OPENSSL_armcap=0xbd", [0, AVX512]));
    }
}
