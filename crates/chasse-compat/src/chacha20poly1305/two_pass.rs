//! RFC 8439's construction over streams for which `chasse` has no AEAD.

use chasse::hazmat::ChaCha;
use chasse::{Error, KEY_LEN, Poly1305, TAG_LEN};

use crate::in_out::Text;
use crate::secret::Secret;

pub(super) fn seal<const ROUNDS: usize, const NONCE_LEN: usize>(
    key: &[u8; KEY_LEN],
    nonce: &[u8; NONCE_LEN],
    aad: &[u8],
    text: Text<'_, '_>,
) -> Result<[u8; TAG_LEN], Error> {
    let mut stream = ChaCha::<ROUNDS, NONCE_LEN>::new(key, nonce);
    let mac = mac_from_first_block(&mut stream)?;
    let ciphertext = apply(&mut stream, text)?;
    Ok(absorb(mac, aad, ciphertext).finish())
}

pub(super) fn open<const ROUNDS: usize, const NONCE_LEN: usize>(
    key: &[u8; KEY_LEN],
    nonce: &[u8; NONCE_LEN],
    aad: &[u8],
    text: Text<'_, '_>,
    tag: &[u8; TAG_LEN],
) -> Result<(), Error> {
    let mut stream = ChaCha::<ROUNDS, NONCE_LEN>::new(key, nonce);
    let mac = mac_from_first_block(&mut stream)?;
    let ciphertext = match &text {
        Text::InPlace(buffer) => &**buffer,
        Text::Apart(input, _) => input,
    };
    if let Err(error) = absorb(mac, aad, ciphertext).verify(tag) {
        if let Text::Apart(_, output) = text {
            output.fill(0);
        }
        return Err(error);
    }
    apply(&mut stream, text).map(|_| ())
}

fn mac_from_first_block<const ROUNDS: usize, const NONCE_LEN: usize>(
    stream: &mut ChaCha<ROUNDS, NONCE_LEN>,
) -> Result<Poly1305, Error> {
    let mut one_time_key = Secret([0; KEY_LEN]);
    stream.write_keystream(&mut one_time_key.0)?;
    stream.seek(64)?;
    Ok(Poly1305::new(&one_time_key.0))
}

/// Returns what it wrote.
fn apply<'output, const ROUNDS: usize, const NONCE_LEN: usize>(
    stream: &mut ChaCha<ROUNDS, NONCE_LEN>,
    text: Text<'_, 'output>,
) -> Result<&'output [u8], Error> {
    match text {
        Text::InPlace(buffer) => stream.apply_keystream(buffer).map(|()| &*buffer),
        Text::Apart(input, output) => stream
            .apply_keystream_into(input, output)
            .map(|()| &*output),
    }
}

fn absorb(mut mac: Poly1305, aad: &[u8], ciphertext: &[u8]) -> Poly1305 {
    for part in [aad, ciphertext] {
        mac.update(part);
        mac.update(&[0; 16][..part.len().wrapping_neg() % 16]);
    }
    for part in [aad, ciphertext] {
        mac.update(&(part.len() as u64).to_le_bytes());
    }
    mac
}
