//! The system allocator, watched: it counts allocations and can show what a freed block held.
#![allow(unsafe_code, reason = "this wraps the system allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;
use std::ptr;

unsafe extern "C" {
    fn memcpy(to: *mut u8, from: *const u8, len: usize) -> *mut u8;
}

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    /// A block to copy just before it is freed, and where to.
    static WATCHED: Cell<(*const u8, *mut u8)> = const { Cell::new((ptr::null(), ptr::null_mut())) };
}

struct Watching;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let (watched, copy) = WATCHED.get();
        if ptr::eq(watched, block) {
            WATCHED.set((ptr::null(), ptr::null_mut()));
            // Called opaquely, so that padding arrives as ordinary bytes.
            let memcpy = black_box::<unsafe extern "C" fn(_, _, _) -> _>(memcpy);
            // SAFETY: `left_after_drop` keeps a buffer of the block's size alive at `copy`.
            unsafe { memcpy(copy, watched, layout.size()) };
        }
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

/// How often `work` allocates on this thread.
pub fn allocations(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

/// The bytes that `value` leaves in its heap block when the block goes back to the allocator.
pub fn left_after_drop<T>(value: Box<T>) -> Vec<u8> {
    let mut copy = vec![0; size_of::<T>()];
    WATCHED.set((ptr::from_ref(&*value).cast(), copy.as_mut_ptr()));
    drop(black_box(value));
    let (unfreed, _) = WATCHED.replace((ptr::null(), ptr::null_mut()));
    assert!(unfreed.is_null(), "the block was never freed");
    copy
}
