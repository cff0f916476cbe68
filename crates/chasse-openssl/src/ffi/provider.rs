//! Loading the provider, and what it says about itself.

use std::ffi::{CStr, c_int, c_void};
use std::ptr;

use super::{cipher, mac};
use crate::aead::Aead;
use crate::algorithm::Algorithm;
use crate::instance::Provider;
use crate::mac::Mac;
use crate::stream::Stream;
use crate::sys::Param;
use crate::sys::dispatch::{Dispatch, Offer, dispatch_table};
use crate::sys::host::{Host, catch_panic};

const VERSION: &CStr =
    match CStr::from_bytes_with_nul(concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
        Ok(version) => version,
        Err(_) => panic!("a version has no NUL"),
    };

/// The provider's entry point.
///
/// # Safety
/// Only libcrypto may call this, as provider(7) describes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn OSSL_provider_init(
    handle: *const c_void,
    host_functions: *const c_void,
    our_functions: *mut *const c_void,
    provider: *mut *mut c_void,
) -> c_int {
    const FUNCTIONS: &[Dispatch] = dispatch_table! {
        1024 => teardown,
        1025 => gettable_params,
        1026 => get_params,
        1027 => query_operation,
    };
    // SAFETY: these are this function's arguments, and the provider ends at teardown.
    let Some(host) = (unsafe { Host::new(handle, host_functions.cast()) }) else {
        return 0;
    };
    host.guard(|| {
        let new = Box::new(Provider::new(host)?);
        // SAFETY: libcrypto passes room for both answers.
        unsafe {
            provider.write(Box::into_raw(new).cast());
            our_functions.write(FUNCTIONS.as_ptr().cast());
        }
        Ok(())
    })
}

unsafe extern "C" fn teardown(provider: *mut Provider) {
    let _ = catch_panic(|| {
        // SAFETY: it came from `Box::into_raw`, and teardown is the last call.
        drop(unsafe { Box::from_raw(provider) });
        Ok(())
    });
}

extern "C" fn gettable_params(_: &Provider) -> *const Param {
    const PARAMS: &[Param] = &[
        Param::describe_text(c"name"),
        Param::describe_text(c"version"),
        Param::describe_text(c"buildinfo"),
        Param::describe_flag(c"status"),
        Param::END,
    ];
    PARAMS.as_ptr()
}

unsafe extern "C" fn get_params(provider: &Provider, params: *mut Param) -> c_int {
    let answer = |param: &mut Param| match param.name() {
        b"name" => param.set_text(c"chasse"),
        b"version" => param.set_text(VERSION),
        // `openssl list -providers -verbose` prints this one.
        b"buildinfo" => param.set_text(&provider.backend_name),
        b"status" => param.set_integer(1),
        _ => Ok(()),
    };
    provider.host.guard(|| {
        // SAFETY: libcrypto passes a writable parameter array.
        unsafe { Param::answer_each(params, answer) }
    })
}

extern "C" fn query_operation(
    _: &Provider,
    operation: c_int,
    no_cache: Option<&mut c_int>,
) -> *const Offer {
    const OPERATION_CIPHER: c_int = 2;
    const OPERATION_MAC: c_int = 3;
    const CIPHERS: &[Offer] = &[
        Offer::new(Aead::NAME, cipher::functions::<Aead>()),
        Offer::new(Stream::NAME, cipher::functions::<Stream>()),
        Offer::END,
    ];
    const MACS: &[Offer] = &[Offer::new(Mac::NAME, mac::FUNCTIONS), Offer::END];
    if let Some(no_cache) = no_cache {
        *no_cache = 0;
    }
    match operation {
        OPERATION_CIPHER => CIPHERS.as_ptr(),
        OPERATION_MAC => MACS.as_ptr(),
        _ => ptr::null(),
    }
}
