//! Never run. It links the two calls and all that they need, so its size is their cost in flash.
#![no_std]
#![no_main]

use core::hint::black_box;
use core::panic::PanicInfo;

use chasse_cortex_m::{open, seal};

// SAFETY: no start-up code is linked, so nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn _start() {
    black_box((seal as *const (), open as *const ()));
}

#[panic_handler]
fn halt(_: &PanicInfo) -> ! {
    loop {}
}
