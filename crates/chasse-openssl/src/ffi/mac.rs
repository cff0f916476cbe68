//! The entry points of provider-mac(7).

use std::ffi::{c_int, c_void};

use chasse::TAG_LEN;

use super::context::{self, Context, enter};
use crate::algorithm::Algorithm;
use crate::failure::Failure;
use crate::mac::Mac;
use crate::sys::dispatch::{Dispatch, dispatch_table};
use crate::sys::host::catch_panic;
use crate::sys::{Param, buffers};

pub const FUNCTIONS: &[Dispatch] = dispatch_table! {
    1 => context::new::<Mac>,
    2 => context::duplicate::<Mac>,
    3 => context::free::<Mac>,
    4 => init,
    5 => update,
    6 => finish,
    7 => get_params,
    9 => context::set_params::<Mac>,
    10 => gettable_params,
    12 => context::settable_params::<Mac>,
};

unsafe extern "C" fn init(
    context: Option<&mut Context<Mac>>,
    key: *const u8,
    key_len: usize,
    params: *const Param,
) -> c_int {
    enter(context, |context| {
        // SAFETY: libcrypto passes a parameter array.
        unsafe { Param::read_each(params, |param| context.algorithm.set(param)) }?;
        // SAFETY: libcrypto passes the key with its length.
        let key = unsafe { buffers::optional(key, key_len) };
        context.algorithm.init(key)
    })
}

unsafe extern "C" fn update(
    context: Option<&mut Context<Mac>>,
    message: *const u8,
    len: usize,
) -> c_int {
    enter(context, |context| {
        // SAFETY: libcrypto passes the message with its length.
        let message = unsafe { buffers::required(message, len) }?;
        context.algorithm.update(message)?;
        context.count(len);
        Ok(())
    })
}

unsafe extern "C" fn finish(
    context: Option<&mut Context<Mac>>,
    output: *mut u8,
    written: &mut usize,
    room: usize,
) -> c_int {
    *written = 0;
    enter(context, |context| {
        if output.is_null() || room < TAG_LEN {
            return Err(Failure::OutputTooSmall);
        }
        let tag = context.algorithm.finish()?;
        // SAFETY: there is room for a tag, and bytes need no alignment.
        unsafe { output.cast::<[u8; TAG_LEN]>().write(tag) };
        *written = TAG_LEN;
        Ok(())
    })
}

unsafe extern "C" fn get_params(params: *mut Param) -> c_int {
    let answer = |param: &mut Param| match param.name() {
        b"size" => param.set_integer(TAG_LEN),
        _ => Ok(()),
    };
    // SAFETY: libcrypto passes a writable parameter array.
    catch_panic(|| unsafe { Param::answer_each(params, answer) })
        .is_ok()
        .into()
}

extern "C" fn gettable_params(_provider: *const c_void) -> *const Param {
    const PARAMS: &[Param] = &[Param::describe_size(c"size"), Param::END];
    PARAMS.as_ptr()
}
