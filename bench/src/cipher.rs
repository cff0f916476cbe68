//! The one shape that every library's ciphers are adapted to.

pub type Key = [u8; 32];
pub type Tag = [u8; 16];

/// As much associated data as a TLS 1.2 record has.
pub const AAD: &[u8; 13] = b"record header";

/// Contestants with the same algorithm must give the same bytes.
/// Those with 128-bit keys use the first half of a `Key`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Algorithm {
    ChaCha20Poly1305,
    XChaCha20Poly1305,
    ChaCha20,
    XChaCha20,
    Poly1305,
    Aes128Gcm,
    Aes256Gcm,
    Aes256Ctr,
    Aes256Cbc,
    Camellia256Cbc,
    Salsa20,
    Rabbit,
    Ascon128,
}

impl Algorithm {
    pub fn name(self) -> &'static str {
        match self {
            Self::ChaCha20Poly1305 => "ChaCha20-Poly1305",
            Self::XChaCha20Poly1305 => "XChaCha20-Poly1305",
            Self::ChaCha20 => "ChaCha20",
            Self::XChaCha20 => "XChaCha20",
            Self::Poly1305 => "Poly1305",
            Self::Aes128Gcm => "AES-128-GCM",
            Self::Aes256Gcm => "AES-256-GCM",
            Self::Aes256Ctr => "AES-256-CTR",
            Self::Aes256Cbc => "AES-256-CBC",
            Self::Camellia256Cbc => "Camellia-256-CBC",
            Self::Salsa20 => "Salsa20",
            Self::Rabbit => "Rabbit",
            Self::Ascon128 => "Ascon-AEAD128",
        }
    }

    pub fn authenticates(self) -> bool {
        use Algorithm::*;
        matches!(
            self,
            ChaCha20Poly1305 | XChaCha20Poly1305 | Poly1305 | Aes128Gcm | Aes256Gcm | Ascon128
        )
    }
}

/// A keyed cipher that works in place. `number` stands for the nonce: see [`nonce`].
///
/// A stream cipher leaves the tag zero, and a MAC leaves the text alone. CBC encrypts the
/// whole blocks in place and returns the last, padded one as its tag.
pub trait Cipher: 'static {
    fn set_key(&mut self, key: &Key);
    fn seal(&mut self, number: u64, text: &mut [u8]) -> Tag;
    fn open(&mut self, number: u64, text: &mut [u8], tag: &Tag) -> bool;
}

/// Four zeros and the message number, little-endian, as in WireGuard; padded or cut to length.
pub fn nonce<const LEN: usize>(number: u64) -> [u8; LEN] {
    // Whole words are stored, so that no reader of the nonce waits on a split store.
    let (mut nonce, len) = ([0; LEN], LEN.min(16));
    nonce[..len].copy_from_slice(&(u128::from(number) << 32).to_le_bytes()[..len]);
    nonce
}

pub fn first_half(key: &Key) -> [u8; 16] {
    std::array::from_fn(|index| key[index])
}

/// A [`Cipher`] made of three closures: set-up, seal and open.
pub struct Closures<State, New, Seal, Open> {
    pub state: State,
    pub new: New,
    pub seal: Seal,
    pub open: Open,
}

impl<State: 'static, New, Seal, Open> Cipher for Closures<State, New, Seal, Open>
where
    New: Fn(&Key) -> State + 'static,
    Seal: Fn(&State, u64, &mut [u8]) -> Tag + 'static,
    Open: Fn(&State, u64, &mut [u8], &Tag) -> bool + 'static,
{
    fn set_key(&mut self, key: &Key) {
        self.state = (self.new)(key);
    }

    fn seal(&mut self, number: u64, text: &mut [u8]) -> Tag {
        (self.seal)(&self.state, number, text)
    }

    fn open(&mut self, number: u64, text: &mut [u8], tag: &Tag) -> bool {
        (self.open)(&self.state, number, text, tag)
    }
}
