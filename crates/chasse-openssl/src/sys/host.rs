//! The services of the libcrypto that loaded us: settings and the error stack.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::{mem, ptr};

use super::Param;
use super::dispatch::Dispatch;
use crate::failure::{Failure, Result};

/// `OSSL_CORE_HANDLE`.
pub type Handle = *const c_void;

type GetParams = unsafe extern "C" fn(Handle, *mut Param) -> c_int;
type NewError = unsafe extern "C" fn(Handle);
type SetErrorDebug = unsafe extern "C" fn(Handle, *const c_char, c_int, *const c_char);
type SetError = unsafe extern "C" fn(Handle, u32, *const c_char, *mut EmptyVaList);

/// Stable Rust cannot make a `va_list`. Every ABI passes one as a pointer, to at most
/// 32 bytes that the callee may copy, and a format without `%` never looks further.
type EmptyVaList = [u64; 4];

/// `ERR_LIB_PROV`, in its place in an error code.
const PROVIDER_ERRORS: u32 = 57 << 23;

#[derive(Clone, Copy)]
pub struct Host {
    handle: Handle,
    get_params: GetParams,
    new_error: NewError,
    set_error_debug: SetErrorDebug,
    set_error: SetError,
}

impl Host {
    /// # Safety
    /// The arguments are those of `OSSL_provider_init`; the result is used only until teardown.
    pub unsafe fn new(handle: Handle, functions: *const Dispatch) -> Option<Self> {
        let find = |number| {
            (0..)
                // SAFETY: reading stops at the terminator, which is part of the table.
                .map(|index| unsafe { &*functions.add(index) })
                .take_while(|entry| entry.number != 0)
                .find(|entry| entry.number == number && !entry.function.is_null())
                .map(|entry| entry.function)
        };
        // SAFETY: `core_dispatch.h` gives these numbers these signatures.
        unsafe {
            Some(Self {
                handle,
                get_params: mem::transmute::<*const c_void, GetParams>(find(2)?),
                new_error: mem::transmute::<*const c_void, NewError>(find(5)?),
                set_error_debug: mem::transmute::<*const c_void, SetErrorDebug>(find(6)?),
                set_error: mem::transmute::<*const c_void, SetError>(find(7)?),
            })
        }
    }

    /// A value from the provider's section of the configuration file.
    pub fn setting(&self, name: &'static CStr) -> Option<CString> {
        let mut value = ptr::null();
        // SAFETY: the array is terminated and `value` outlives it. An answer is a C
        // string that the host keeps for as long as the provider.
        unsafe {
            let mut request = [Param::request_text(name, &raw mut value), Param::END];
            let answered = (self.get_params)(self.handle, request.as_mut_ptr()) == 1;
            (answered && !value.is_null()).then(|| CStr::from_ptr(value).to_owned())
        }
    }

    /// Runs the body of an entry point, and gives its outcome as C expects: 1, or 0
    /// with the reason on the error stack. A panic stops here.
    #[inline]
    pub fn guard(&self, body: impl FnOnce() -> Result) -> c_int {
        match catch_panic(body) {
            Ok(()) => 1,
            Err(failure) => {
                self.report(failure);
                0
            }
        }
    }

    #[cold]
    fn report(&self, failure: Failure) {
        let Some((reason, explanation)) = failure.stack_entry() else {
            return;
        };
        let mut no_arguments = EmptyVaList::default();
        // SAFETY: the handle is live, the strings are static, and no explanation has a `%`.
        unsafe {
            (self.new_error)(self.handle);
            (self.set_error_debug)(
                self.handle,
                c"chasse-openssl".as_ptr(),
                0,
                c"chasse".as_ptr(),
            );
            (self.set_error)(
                self.handle,
                PROVIDER_ERRORS | reason,
                explanation.as_ptr(),
                &mut no_arguments,
            );
        }
    }
}

/// For entry points that have no provider at hand, and so no error stack.
#[inline]
pub fn catch_panic(body: impl FnOnce() -> Result) -> Result {
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Failure::Internal))
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    thread_local!(static LAST_ERROR: Cell<u32> = const { Cell::new(0) });

    extern "C" fn get_params(_: Handle, _: *mut Param) -> c_int {
        1
    }
    extern "C" fn new_error(_: Handle) {}
    extern "C" fn set_error_debug(_: Handle, _: *const c_char, _: c_int, _: *const c_char) {}
    extern "C" fn set_error(_: Handle, code: u32, _: *const c_char, _: *mut EmptyVaList) {
        LAST_ERROR.set(code);
    }

    #[test]
    fn a_panic_becomes_an_error_on_the_stack() {
        let host = Host {
            handle: ptr::null(),
            get_params,
            new_error,
            set_error_debug,
            set_error,
        };
        assert_eq!((host.guard(|| Ok(())), LAST_ERROR.get()), (1, 0));
        assert_eq!(host.guard(|| panic!("on purpose")), 0);
        assert_eq!(LAST_ERROR.get(), PROVIDER_ERRORS | 102);
    }
}
