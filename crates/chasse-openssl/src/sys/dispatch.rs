//! The tables through which OpenSSL and a provider find each other's functions.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

/// `OSSL_DISPATCH`. The number, from `core_dispatch.h`, fixes the function's signature.
#[repr(C)]
pub struct Dispatch {
    pub number: c_int,
    pub function: *const c_void,
}

impl Dispatch {
    pub const END: Self = Self {
        number: 0,
        function: ptr::null(),
    };
}

/// A terminated table, from `number => function` pairs.
macro_rules! dispatch_table {
    ($($number:literal => $function:expr,)*) => {
        &[$(Dispatch { number: $number, function: $function as *const _ },)* Dispatch::END]
    };
}
pub(crate) use dispatch_table;

/// `OSSL_ALGORITHM`.
#[repr(C)]
pub struct Offer {
    names: *const c_char,
    properties: *const c_char,
    functions: *const Dispatch,
    description: *const c_char,
}

impl Offer {
    pub const END: Self = Self {
        names: ptr::null(),
        properties: ptr::null(),
        functions: ptr::null(),
        description: ptr::null(),
    };

    pub const fn new(name: &'static CStr, functions: &'static [Dispatch]) -> Self {
        Self {
            names: name.as_ptr(),
            properties: c"provider=chasse".as_ptr(),
            functions: functions.as_ptr(),
            description: ptr::null(),
        }
    }
}
