//! Seals and opens the example in RFC 8439, section 2.8.2, and prints the most stack that it took.
#![no_std]
#![no_main]

use core::array;
use core::hint::black_box;

use chasse::Error;
use chasse_cortex_m::{open, seal};
use cortex_m::register::msp;
use cortex_m_semihosting::{debug, hprintln};
use panic_semihosting as _;

const NONCE: [u8; 12] = *b"\x07\0\0\0@ABCDEFG";
const AAD: [u8; 12] = *b"PQRS\xc0\xc1\xc2\xc3\xc4\xc5\xc6\xc7";
const PLAINTEXT: [u8; 114] = *b"Ladies and Gentlemen of the class of '99: \
    If I could offer you only one tip for the future, sunscreen would be it.";
const CIPHERTEXT_START: [u8; 16] = 0xd31a8d34_648e60db_7b86afbc_53ef7ec2_u128.to_be_bytes();
/// It covers the ciphertext, so it vouches for the rest of that too.
const TAG: [u8; 16] = 0x1ae10b59_4f09e26a_7e902ecb_d0600691_u128.to_be_bytes();

/// Runs `call`, and raises `most` to the bytes of stack that it overwrote.
#[inline(never)]
fn watch_stack<T>(most: &mut usize, call: &mut dyn FnMut() -> T) -> T {
    const PAINT: u32 = 0x5aa5_c33c;
    const WORDS: usize = 1024;

    let top = msp::read() as *mut u32;
    // Plain loops, since a call would use the stack that they look at.
    let mut depth = 0;
    while depth < WORDS {
        depth += 1;
        // SAFETY: the RAM below the stack pointer is free, and no interrupt is enabled.
        unsafe { top.sub(depth).write_volatile(PAINT) };
    }
    let result = black_box(call)();
    // SAFETY: these are the words that were painted.
    while depth > 0 && unsafe { top.sub(depth).read_volatile() } == PAINT {
        depth -= 1;
    }
    assert!(
        0 < depth && depth < WORDS,
        "the call's stack lies outside the paint"
    );
    *most = (4 * depth).max(*most);
    result
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let key = array::from_fn(|i| 0x80 + i as u8);
    // Hidden, so that the compiler can't fit the calls to these arguments.
    let (seal, open) = black_box((
        seal as fn(&_, &_, &[u8], &mut [u8]) -> _,
        open as fn(&_, &_, &[u8], &mut [u8], &_) -> _,
    ));
    let (mut text, mut stack) = (PLAINTEXT, 0);

    let tag = watch_stack(&mut stack, &mut || seal(&key, &NONCE, &AAD, &mut text));
    assert_eq!(tag, Ok(TAG));
    assert_eq!(text[..16], CIPHERTEXT_START);

    let (ciphertext, mut forged) = (text, TAG);
    forged[15] ^= 1;
    let verdict = watch_stack(&mut stack, &mut || {
        open(&key, &NONCE, &AAD, &mut text, &forged)
    });
    assert_eq!((verdict, text), (Err(Error::Authentication), ciphertext));

    let verdict = watch_stack(&mut stack, &mut || {
        open(&key, &NONCE, &AAD, &mut text, &TAG)
    });
    assert_eq!((verdict, text), (Ok(()), PLAINTEXT));

    hprintln!("{}", stack);
    debug::exit(debug::EXIT_SUCCESS);
    unreachable!("the emulator has exited");
}
