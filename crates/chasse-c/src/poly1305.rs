//! Poly1305, in one call or in pieces.

use std::alloc::{self, Layout};

use chasse::Poly1305;

use crate::algorithm::CHASSE_TAG_LEN;
use crate::memory::{Region, array};
use crate::status::{
    CHASSE_ERROR_FINISHED, CHASSE_ERROR_NULL_POINTER, CHASSE_ERROR_SYSTEM, Status, from_error, run,
};

/// A Poly1305 computation in progress, for one thread at a time.
pub struct Poly1305State {
    // Not an `Option`: moving out of one would leave the key behind, unwiped.
    mac: Poly1305,
    finished: bool,
}

impl Poly1305State {
    /// # Safety
    /// `state` is null, or came from `chasse_poly1305_new` and is not in use.
    unsafe fn unfinished<'a>(state: *mut Self) -> Result<&'a mut Self, Status> {
        // SAFETY: our caller's promise.
        match unsafe { state.as_mut() } {
            None => Err(CHASSE_ERROR_NULL_POINTER),
            Some(state) if state.finished => Err(CHASSE_ERROR_FINISHED),
            Some(state) => Ok(state),
        }
    }

    fn take(&mut self) -> Poly1305 {
        self.finished = true;
        self.mac.clone()
    }
}

/// Writes the CHASSE_TAG_LEN-byte Poly1305 tag of `message` to `tag`. The
/// arguments may overlap in any way.
///
/// `key` has CHASSE_KEY_LEN bytes, and must serve one message only.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_poly1305(
    tag: *mut u8,
    message: *const u8,
    message_len: usize,
    key: *const u8,
) -> Status {
    // SAFETY: the pointer contract, and the inputs are done with before `tag` is borrowed.
    run(|| unsafe {
        let output = Region::new(tag, CHASSE_TAG_LEN)?;
        let computed = Poly1305::mac(array(key)?, Region::new(message, message_len)?.bytes());
        output.bytes_mut().copy_from_slice(&computed);
        Ok(())
    })
}

/// Checks, in constant time, that `tag` is what chasse_poly1305 gives for `message`.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_poly1305_verify(
    tag: *const u8,
    message: *const u8,
    message_len: usize,
    key: *const u8,
) -> Status {
    // SAFETY: the pointer contract, and nothing is written.
    run(|| unsafe {
        let mut mac = Poly1305::new(array(key)?);
        mac.update(Region::new(message, message_len)?.bytes());
        mac.verify(array(tag)?).map_err(from_error)
    })
}

/// Starts a message that comes in pieces. Sets `*state`, which
/// chasse_poly1305_free releases. No other function allocates.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_poly1305_new(
    state: *mut *mut Poly1305State,
    key: *const u8,
) -> Status {
    if state.is_null() {
        return CHASSE_ERROR_NULL_POINTER;
    }
    // SAFETY: the pointer contract. The layout is not empty, and the memory is
    // written only if it was granted; `Box::new` would abort instead.
    run(|| unsafe {
        let mac = Poly1305::new(array(key)?);
        let memory = alloc::alloc(Layout::new::<Poly1305State>()).cast::<Poly1305State>();
        if memory.is_null() {
            return Err(CHASSE_ERROR_SYSTEM);
        }
        memory.write(Poly1305State {
            mac,
            finished: false,
        });
        state.write(memory);
        Ok(())
    })
}

/// Appends `piece` to the message.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_poly1305_update(
    state: *mut Poly1305State,
    piece: *const u8,
    piece_len: usize,
) -> Status {
    // SAFETY: the pointer contract; the state is opaque, so `piece` is not inside it.
    run(|| unsafe {
        let piece = Region::new(piece, piece_len)?.bytes();
        Poly1305State::unfinished(state)?.mac.update(piece);
        Ok(())
    })
}

/// Ends the message, and writes its CHASSE_TAG_LEN-byte tag.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_poly1305_finish(state: *mut Poly1305State, tag: *mut u8) -> Status {
    // SAFETY: the pointer contract; the state is opaque, so `tag` is not inside it.
    run(|| unsafe {
        let output = Region::new(tag, CHASSE_TAG_LEN)?.bytes_mut();
        output.copy_from_slice(&Poly1305State::unfinished(state)?.take().finish());
        Ok(())
    })
}

/// Ends the message, whatever the verdict, and checks its `tag` in constant time.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_poly1305_finish_verify(
    state: *mut Poly1305State,
    tag: *const u8,
) -> Status {
    // SAFETY: the pointer contract; the state is opaque, so `tag` is not inside it.
    run(|| unsafe {
        let tag = array(tag)?;
        let mac = Poly1305State::unfinished(state)?.take();
        mac.verify(tag).map_err(from_error)
    })
}

/// Wipes and releases a state, finished or not.
///
/// # Safety
/// `state` is null, or came from chasse_poly1305_new and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_poly1305_free(state: *mut Poly1305State) {
    if !state.is_null() {
        // SAFETY: the global allocator gave this memory with the layout that `Box` uses.
        drop(unsafe { Box::from_raw(state) });
    }
}
