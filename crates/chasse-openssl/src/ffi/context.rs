//! The entry points that ciphers and the MAC share: a context's life and its parameters.

use std::alloc::{self, Layout};
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use crate::algorithm::Algorithm;
use crate::failure::{Failure, Result};
use crate::instance::Provider;
use crate::sys::Param;
use crate::sys::host::catch_panic;
use crate::usage_log;

pub struct Context<A> {
    /// Not truly static: an EVP context holds a reference that delays the provider's teardown.
    pub provider: &'static Provider,
    pub algorithm: A,
    bytes_processed: u64,
}

impl<A: Algorithm> Context<A> {
    fn log_usage(&self) {
        if let (Some(log), bytes @ 1..) = (&self.provider.usage_log, self.bytes_processed) {
            usage_log::append(log, A::NAME, self.provider.backend, bytes);
        }
    }

    pub fn count(&mut self, bytes: usize) {
        self.bytes_processed = self.bytes_processed.wrapping_add(bytes as u64);
    }
}

/// Runs `body` under the host's guard. EVP passes null for a context that it failed to make.
#[inline]
pub fn enter<A>(
    context: Option<&mut Context<A>>,
    body: impl FnOnce(&mut Context<A>) -> Result,
) -> c_int {
    context.map_or(0, |context| context.provider.host.guard(|| body(context)))
}

pub extern "C" fn new<A: Algorithm>(provider: &'static Provider) -> *mut Context<A> {
    allocate(provider, || A::new(provider.backend))
}

pub extern "C" fn duplicate<A: Algorithm>(context: Option<&Context<A>>) -> *mut Context<A> {
    context.map_or(ptr::null_mut(), |context| {
        allocate(context.provider, || context.algorithm.clone())
    })
}

/// `Box::new` would abort the server when memory runs out; OpenSSL expects null.
fn allocate<A>(provider: &'static Provider, make: impl FnOnce() -> A) -> *mut Context<A> {
    let mut context = ptr::null_mut::<Context<A>>();
    provider.host.guard(|| {
        let value = Context {
            provider,
            algorithm: make(),
            bytes_processed: 0,
        };
        // SAFETY: the layout is not empty, and the write is to fresh memory of that layout.
        unsafe {
            context = alloc::alloc(Layout::for_value(&value)).cast();
            if context.is_null() {
                return Err(Failure::Internal);
            }
            context.write(value);
        }
        Ok(())
    });
    context
}

pub unsafe extern "C" fn free<A: Algorithm>(context: *mut Context<A>) {
    if context.is_null() {
        return;
    }
    let _ = catch_panic(|| {
        // SAFETY: `allocate` took it from the global allocator with this type's layout, and filled it.
        unsafe {
            (*context).log_usage();
            drop_and_wipe(context);
            alloc::dealloc(context.cast(), Layout::new::<Context<A>>());
        }
        Ok(())
    });
}

/// Dropping alone would miss the key that a finished message leaves behind when it is moved out.
///
/// # Safety
/// `value` is valid, and is not used as a `T` again.
unsafe fn drop_and_wipe<T>(value: *mut T) {
    // SAFETY: the caller gives up the value, and `MaybeUninit` admits any bytes.
    unsafe {
        value.drop_in_place();
        value.write_bytes(0, 1);
        zeroize::optimization_barrier(&*value.cast::<MaybeUninit<T>>());
    }
}

pub unsafe extern "C" fn set_params<A: Algorithm>(
    context: Option<&mut Context<A>>,
    params: *const Param,
) -> c_int {
    enter(context, |context| {
        // SAFETY: libcrypto passes a parameter array.
        unsafe { Param::read_each(params, |param| context.algorithm.set(param)) }
    })
}

pub extern "C" fn settable_params<A: Algorithm>(
    _context: *const c_void,
    _provider: *const c_void,
) -> *const Param {
    A::SETTABLE.as_ptr()
}

#[cfg(test)]
mod tests {
    use chasse::Backend;

    use super::*;
    use crate::aead::Aead;
    use crate::algorithm::{Cipher, Direction};

    #[test]
    fn a_freed_context_holds_only_zeros() {
        let mut memory = MaybeUninit::uninit();
        let aead = memory.write(Aead::new(Backend::detect()));
        aead.init(Direction::Encrypt, Some(&[7; 32]), Some(&[9; 12]))
            .unwrap();
        aead.finish().unwrap();
        // SAFETY: the value is valid until it is wiped, and wiping initialises every byte.
        let bytes = unsafe {
            drop_and_wipe(memory.as_mut_ptr());
            memory.as_ptr().cast::<[u8; size_of::<Aead>()]>().read()
        };
        assert_eq!(bytes, [0; size_of::<Aead>()]);
    }
}
