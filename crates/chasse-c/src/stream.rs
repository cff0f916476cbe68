//! The streams, which do not authenticate.

use chasse::hazmat::{ChaCha, hchacha20};

use crate::algorithm::CHASSE_KEY_LEN;
use crate::memory::{Region, array, copy_nonce, text};
use crate::status::{CHASSE_ERROR_ALGORITHM, CHASSE_ERROR_NONCE_LEN, Status, from_error, run};

/// XORs `len` bytes of `input` with the ChaCha keystream, into `out`. This
/// encrypts or decrypts, but does not authenticate.
///
/// `rounds` is 20, 12 or 8. A 12-byte nonce selects RFC 8439's stream, with a
/// 32-bit counter; 8 bytes the original and 24 bytes XChaCha, both with a 64-bit
/// counter. `key` has CHASSE_KEY_LEN bytes.
///
/// The keystream starts `offset` bytes after the start of the 64-byte block
/// numbered `counter`. To go on with a stream, add `len` to `offset`. A request
/// that runs past the last block is CHASSE_ERROR_TOO_LONG.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_stream_xor(
    rounds: u32,
    out: *mut u8,
    input: *const u8,
    len: usize,
    nonce: *const u8,
    nonce_len: usize,
    counter: u64,
    offset: u64,
    key: *const u8,
) -> Status {
    run(|| {
        let xor = match rounds {
            8 => xor_for_nonce_len::<8>(nonce_len),
            12 => xor_for_nonce_len::<12>(nonce_len),
            20 => xor_for_nonce_len::<20>(nonce_len),
            _ => Err(CHASSE_ERROR_ALGORITHM),
        }?;
        let position = u128::from(counter) * 64 + u128::from(offset);
        // SAFETY: the pointer contract, and `xor` was chosen by the nonce's length.
        unsafe {
            let (output, input) = (Region::new(out, len)?, Region::new(input, len)?);
            xor(output, input, nonce, position, key)
        }
    })
}

/// HChaCha20: writes to `out` the CHASSE_KEY_LEN-byte subkey that `key` and 16
/// bytes of `input` give. The arguments may overlap in any way.
///
/// # Safety
/// See the pointer contract.
#[must_use]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn chasse_hchacha20(
    out: *mut u8,
    input: *const u8,
    key: *const u8,
) -> Status {
    // SAFETY: the pointer contract, and the inputs are done with before `out` is borrowed.
    run(|| unsafe {
        let subkey = hchacha20(array(key)?, array(input)?);
        let output = Region::new(out, CHASSE_KEY_LEN)?;
        output.bytes_mut().copy_from_slice(&subkey);
        Ok(())
    })
}

type Xor = unsafe fn(Region, Region, *const u8, u128, *const u8) -> Result<(), Status>;

fn xor_for_nonce_len<const ROUNDS: usize>(nonce_len: usize) -> Result<Xor, Status> {
    match nonce_len {
        8 => Ok(xor::<ROUNDS, 8>),
        12 => Ok(xor::<ROUNDS, 12>),
        24 => Ok(xor::<ROUNDS, 24>),
        _ => Err(CHASSE_ERROR_NONCE_LEN),
    }
}

/// # Safety
/// The pointer contract, with `NONCE_LEN` bytes of nonce and an `output` as long as `input`.
unsafe fn xor<const ROUNDS: usize, const NONCE_LEN: usize>(
    output: Region,
    input: Region,
    nonce: *const u8,
    position: u128,
    key: *const u8,
) -> Result<(), Status> {
    // SAFETY: our caller's promise. The key and the nonce are copied before the
    // output is borrowed.
    let (stream, text) = unsafe {
        (
            &mut ChaCha::<ROUNDS, NONCE_LEN>::new(array(key)?, &copy_nonce(nonce, NONCE_LEN)?),
            text(input, output)?,
        )
    };
    stream.seek(position).map_err(from_error)?;
    stream.apply_keystream_text(text).map_err(from_error)
}
