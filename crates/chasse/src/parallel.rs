//! One huge message on all the threads of rayon's current pool, with the standard single tag.
//!
//! Each function gives the same result as the [`Aead`] method of its name. Messages under 512 KiB,
//! and those of the 2013 construction, stay on the calling thread.
//!
//! ```
//! use chasse::{ChaCha20Poly1305, parallel};
//!
//! let cipher = ChaCha20Poly1305::new(&[7; 32]);
//! let mut buffer = vec![0; 4 << 20];
//! let tag = parallel::seal_in_place(&cipher, &[0; 12], b"", &mut buffer)?;
//! cipher.open_in_place(&[0; 12], b"", &mut buffer, &tag)?;
//! # Ok::<(), chasse::Error>(())
//! ```

use crate::aead::withdraw;
use crate::backend::Text;
use crate::kernel::mac::{MAC_BLOCK_LEN, Mac, Sum, join, lengths_block};
use crate::kernel::{BLOCK_LEN, Input, bytes, serial};
use crate::secret::{Secret, verify};
use crate::{Aead, Backend, Error, TAG_LEN};

/// Text is halved until it is shorter than this: long enough to dwarf the cost of waking a thread.
const SPLIT_FROM: usize = 512 * 1024;

/// [`Aead::seal_in_place`] on all threads.
pub fn seal_in_place<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    nonce: &[u8; NONCE_LEN],
    aad: &[u8],
    buffer: &mut [u8],
) -> Result<[u8; TAG_LEN], Error> {
    seal(cipher, nonce, aad, Text::in_place(buffer))
}

/// [`Aead::open_in_place`] on all threads.
pub fn open_in_place<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    nonce: &[u8; NONCE_LEN],
    aad: &[u8],
    buffer: &mut [u8],
    tag: &[u8; TAG_LEN],
) -> Result<(), Error> {
    open(cipher, nonce, aad, Text::in_place(buffer), tag)
}

/// [`Aead::seal_into`] on all threads.
pub fn seal_into<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    nonce: &[u8; NONCE_LEN],
    aad: &[u8],
    input: &[u8],
    output: &mut [u8],
) -> Result<[u8; TAG_LEN], Error> {
    seal(cipher, nonce, aad, Text::separate(input, output)?)
}

/// [`Aead::open_into`] on all threads.
pub fn open_into<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    nonce: &[u8; NONCE_LEN],
    aad: &[u8],
    input: &[u8],
    output: &mut [u8],
    tag: &[u8; TAG_LEN],
) -> Result<(), Error> {
    open(cipher, nonce, aad, Text::separate(input, output)?, tag)
}

fn seal<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    nonce: &[u8; NONCE_LEN],
    aad: &[u8],
    text: Text<'_>,
) -> Result<[u8; TAG_LEN], Error> {
    let backend = cipher.backend();
    if Aead::<NONCE_LEN>::IS_LEGACY || text.len() < SPLIT_FROM {
        return cipher.seal_on(backend, nonce, aad, text);
    }
    Aead::<NONCE_LEN>::check_len(text.len())?;
    Ok(run::<false>(backend, cipher.input(backend, nonce, &mut None), aad, text).to_le_bytes())
}

fn open<const NONCE_LEN: usize>(
    cipher: &Aead<NONCE_LEN>,
    nonce: &[u8; NONCE_LEN],
    aad: &[u8],
    mut text: Text<'_>,
    tag: &[u8; TAG_LEN],
) -> Result<(), Error> {
    let backend = cipher.backend();
    if Aead::<NONCE_LEN>::IS_LEGACY || text.len() < SPLIT_FROM {
        return cipher.open_on(backend, nonce, aad, text, tag);
    }
    Aead::<NONCE_LEN>::check_len(text.len())?;
    let mut subkey = None;
    let input = cipher.input(backend, nonce, &mut subkey);
    let computed = run::<true>(backend, input, aad, text.reborrow());
    verify(computed, u128::from_le_bytes(*tag))
        .inspect_err(|_| withdraw_parts(backend, input.skip(1), text))
}

fn run<const OPEN: bool>(backend: Backend, input: Input<'_>, aad: &[u8], text: Text<'_>) -> u128 {
    let lengths = lengths_block(aad.len() as u64, text.len() as u64);
    let mut mac = serial::start_mac(backend, input);
    serial::absorb_padded(backend, &mut mac, aad);
    run_parts::<OPEN>(backend, input.skip(1), &mut mac, text);
    mac.absorb_block(&lengths);
    mac.tag()
}

/// Encrypts or decrypts `text`, and absorbs its ciphertext with padding.
fn run_parts<const OPEN: bool>(
    backend: Backend,
    input: Input<'_>,
    mac: &mut Mac,
    mut text: Text<'_>,
) {
    let len = text.len();
    if len >= SPLIT_FROM {
        let (first, second) = halves(text);
        let second_input = input.skip(first.len() / BLOCK_LEN);
        let second_blocks = second.len().div_ceil(MAC_BLOCK_LEN);
        let mut second_mac = mac.clone();
        second_mac.sum = Sum::ZERO;
        rayon::join(
            || run_parts::<OPEN>(backend, input, mac, first),
            || run_parts::<OPEN>(backend, second_input, &mut second_mac, second),
        );
        mac.sum = join(&mac.key, mac.sum, second_mac.sum, second_blocks);
        return;
    }

    let whole = len - len % MAC_BLOCK_LEN;
    let mut last_block = Secret::ZERO;
    let mut tail = bytes::load_partial(&text.input()[whole..]);
    if OPEN {
        backend.decrypt(input, mac, text, 0, len, &mut last_block);
    } else {
        backend.encrypt(input, mac, text.reborrow(), 0, &mut last_block);
        tail = bytes::load_partial(&text.output()[whole..]);
    }
    if whole < len {
        mac.absorb_block(&tail.to_le_bytes());
    }
}

fn withdraw_parts(backend: Backend, input: Input<'_>, text: Text<'_>) {
    if text.len() < SPLIT_FROM {
        return withdraw(backend, input, text);
    }
    let (first, second) = halves(text);
    let second_input = input.skip(first.len() / BLOCK_LEN);
    rayon::join(
        || withdraw_parts(backend, input, first),
        || withdraw_parts(backend, second_input, second),
    );
}

/// The first half is a whole number of passes on every back end.
fn halves(text: Text<'_>) -> (Text<'_>, Text<'_>) {
    let middle = (text.len() / 2).next_multiple_of(4096);
    text.split_at(middle)
}
