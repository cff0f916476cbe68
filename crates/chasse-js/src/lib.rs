//! The WebAssembly module behind `engine.ts`, which is its only caller.
//!
//! JavaScript copies its arguments into the [`Exchange`], and has a message that fits there done
//! [`whole`]. Otherwise it starts an operation, and passes the text through in pieces. At the end it
//! zeroes the stack and all that it used of the exchange.

#![cfg_attr(target_family = "wasm", no_std)]
#![allow(unsafe_code)]

use core::mem::{MaybeUninit, offset_of};

use chasse::hazmat::{ChaCha20, Opener, Sealer, XChaCha20};
use chasse::{Aead, ChaCha20Poly1305, KEY_LEN, TAG_LEN, XChaCha20Poly1305};

/// The longest piece. `engine.ts` repeats this, and the layout of the [`Exchange`] from `key` on.
const PIECE_LEN: usize = 1 << 20;

#[repr(C, align(16))]
struct Exchange {
    operation: MaybeUninit<Operation>,
    key: [u8; KEY_LEN],
    /// 12 or 24 bytes of it.
    nonce: [u8; 32],
    tag: [u8; TAG_LEN],
    piece: [u8; PIECE_LEN],
}

#[repr(align(16))]
enum Operation {
    Seal(Sealer),
    Open(Opener),
    Stream(ChaCha20),
    ExtendedStream(XChaCha20),
}

static mut EXCHANGE: MaybeUninit<Exchange> = MaybeUninit::zeroed();

/// # Safety
///
/// No other reference to the exchange may be alive. That holds on entry to each export, since the
/// module has one thread and calls nothing outside itself.
unsafe fn exchange() -> &'static mut Exchange {
    // SAFETY: any bytes are a valid `Exchange`, and the caller rules out aliasing.
    unsafe { &mut *(&raw mut EXCHANGE).cast() }
}

/// Where the exchange starts.
#[unsafe(no_mangle)]
extern "C" fn exchange_address() -> usize {
    (&raw const EXCHANGE).expose_provenance()
}

/// Where its key is.
#[unsafe(no_mangle)]
extern "C" fn key_address() -> usize {
    exchange_address() + offset_of!(Exchange, key)
}

/// Seals or opens the piece, which holds the text, its tag or room for that, and the associated
/// data. Returns false for a forgery.
#[unsafe(no_mangle)]
extern "C" fn whole(extended: bool, opening: bool, len: usize, aad_len: usize) -> bool {
    fn run<const N: usize>(
        exchange: &mut Exchange,
        opening: bool,
        len: usize,
        aad_len: usize,
    ) -> bool {
        let (cipher, nonce) = (Aead::<N>::new(&exchange.key), first(&exchange.nonce));
        let (text, rest) = exchange.piece.split_at_mut(len);
        let (tag, rest) = rest.split_first_chunk_mut().expect("the message fits");
        if opening {
            return cipher
                .open_in_place(nonce, &rest[..aad_len], text, tag)
                .is_ok();
        }
        let sealed = cipher.seal_in_place(nonce, &rest[..aad_len], text);
        sealed.map(|computed| *tag = computed).is_ok()
    }
    let run = if extended { run::<24> } else { run::<12> };
    // SAFETY: this is an export's entry.
    run(unsafe { exchange() }, opening, len, aad_len)
}

/// Starts to seal or to open, under the exchange's key and nonce.
#[unsafe(no_mangle)]
extern "C" fn start_aead(extended: bool, opening: bool) {
    // SAFETY: this is an export's entry.
    let Exchange {
        operation,
        key,
        nonce,
        ..
    } = unsafe { exchange() };
    operation.write(match (extended, opening) {
        (false, false) => Operation::Seal(Sealer::new(&ChaCha20Poly1305::new(key), first(nonce))),
        (true, false) => Operation::Seal(Sealer::new(&XChaCha20Poly1305::new(key), first(nonce))),
        (false, true) => Operation::Open(Opener::new(&ChaCha20Poly1305::new(key), first(nonce))),
        (true, true) => Operation::Open(Opener::new(&XChaCha20Poly1305::new(key), first(nonce))),
    });
}

/// Starts a bare stream at the given block.
#[unsafe(no_mangle)]
extern "C" fn start_stream(extended: bool, counter: u32) {
    // SAFETY: this is an export's entry.
    let Exchange {
        operation,
        key,
        nonce,
        ..
    } = unsafe { exchange() };
    let position = u128::from(counter) * 64;
    let sought;
    operation.write(if extended {
        let mut stream = XChaCha20::new(key, first(nonce));
        sought = stream.seek(position);
        Operation::ExtendedStream(stream)
    } else {
        let mut stream = ChaCha20::new(key, first(nonce));
        sought = stream.seek(position);
        Operation::Stream(stream)
    });
    assert!(sought.is_ok());
}

/// Takes the first `len` bytes of the piece as associated data, or transforms them as text.
///
/// # Safety
///
/// An operation must have been started since the exchange was last zeroed or finished.
#[unsafe(no_mangle)]
unsafe extern "C" fn update(len: usize, is_aad: bool) {
    // SAFETY: this is an export's entry.
    let exchange = unsafe { exchange() };
    let piece = &mut exchange.piece[..len];
    // SAFETY: the caller has started an operation.
    let updated = match unsafe { exchange.operation.assume_init_mut() } {
        Operation::Seal(sealer) if is_aad => sealer.update_aad(piece),
        Operation::Open(opener) if is_aad => opener.update_aad(piece),
        Operation::Seal(sealer) => sealer.update_in_place(piece),
        Operation::Open(opener) => opener.update_in_place(piece),
        Operation::Stream(stream) => stream.apply_keystream(piece),
        Operation::ExtendedStream(stream) => stream.apply_keystream(piece),
    };
    // JavaScript has checked the limits.
    assert!(updated.is_ok());
}

/// Writes the tag after sealing; after opening, returns whether the exchange's tag is right.
///
/// # Safety
///
/// As for [`update`].
#[unsafe(no_mangle)]
unsafe extern "C" fn finish() -> bool {
    // SAFETY: this is an export's entry.
    let Exchange { operation, tag, .. } = unsafe { exchange() };
    // SAFETY: the caller has started an operation, and won't use it again.
    match unsafe { operation.assume_init_read() } {
        Operation::Seal(sealer) => *tag = sealer.finish(),
        Operation::Open(opener) => return opener.finish(tag).is_ok(),
        Operation::Stream(_) | Operation::ExtendedStream(_) => {}
    }
    true
}

fn first<const LEN: usize>(nonce: &[u8; 32]) -> &[u8; LEN] {
    nonce.first_chunk().expect("no nonce is longer")
}

#[cfg(target_family = "wasm")]
#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    core::arch::wasm32::unreachable()
}
