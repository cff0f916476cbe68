//! The `chacha20poly1305` 0.10 crate's API on chasse's kernels, for `[patch.crates-io]`.
//!
//! The items are upstream's, and so is their documentation. chasse's docs/drop-ins.md is the guide.

#![no_std]
#![forbid(unsafe_code)]
// The last releases of generic-array 0.14, which aead 0.5 uses, deprecate all of it.
#![allow(deprecated)]

use core::marker::PhantomData;

use aead::consts::{U0, U12, U16, U24, U32};
use aead::generic_array::{ArrayLength, GenericArray};
use chacha20::{ChaCha20, XChaCha20};
use chasse_compat::chacha20poly1305::Error as NewerError;
use chasse_compat::construction::{self, Buffer, Secret};
use cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};

pub use aead::{self, AeadCore, AeadInPlace, Error, KeyInit, KeySizeUser, consts};

pub type Key = GenericArray<u8, U32>;
pub type Nonce = GenericArray<u8, U12>;
pub type XNonce = GenericArray<u8, U24>;
pub type Tag = GenericArray<u8, U16>;

pub type ChaCha20Poly1305 = ChaChaPoly1305<ChaCha20, U12>;
pub type XChaCha20Poly1305 = ChaChaPoly1305<XChaCha20, U24>;
#[cfg(feature = "reduced-round")]
pub type ChaCha8Poly1305 = ChaChaPoly1305<chacha20::ChaCha8, U12>;
#[cfg(feature = "reduced-round")]
pub type ChaCha12Poly1305 = ChaChaPoly1305<chacha20::ChaCha12, U12>;
#[cfg(feature = "reduced-round")]
pub type XChaCha8Poly1305 = ChaChaPoly1305<chacha20::XChaCha8, U24>;
#[cfg(feature = "reduced-round")]
pub type XChaCha12Poly1305 = ChaChaPoly1305<chacha20::XChaCha12, U24>;

/// RFC 8439's construction over the stream `C`. For `ChaCha20` and `XChaCha20` chasse does all the
/// work; any other stream runs itself, and chasse computes its MAC.
pub struct ChaChaPoly1305<C, N: ArrayLength<u8> = U12> {
    key: Secret<32>,
    parameters: PhantomData<(C, N)>,
}

impl<C, N: ArrayLength<u8>> KeySizeUser for ChaChaPoly1305<C, N> {
    type KeySize = U32;
}

impl<C, N: ArrayLength<u8>> KeyInit for ChaChaPoly1305<C, N> {
    #[inline]
    fn new(key: &Key) -> Self {
        Self {
            key: Secret((*key).into()),
            parameters: PhantomData,
        }
    }
}

impl<C, N: ArrayLength<u8>> AeadCore for ChaChaPoly1305<C, N> {
    type NonceSize = N;
    type TagSize = U16;
    type CiphertextOverhead = U0;
}

impl<C, N: ArrayLength<u8>> AeadInPlace for ChaChaPoly1305<C, N>
where
    C: KeyIvInit<KeySize = U32, IvSize = N> + StreamCipher + StreamCipherSeek,
{
    #[inline]
    fn encrypt_in_place_detached(
        &self,
        nonce: &GenericArray<u8, N>,
        aad: &[u8],
        buffer: &mut [u8],
    ) -> Result<Tag, Error> {
        construction::check_upstreams_limit(buffer.len()).map_err(|_| Error)?;
        let stream = other_stream::<C>(&self.key, nonce);
        let tag = construction::seal(&self.key, nonce, stream, aad, buffer.into());
        tag.map(Tag::from).map_err(|_| Error)
    }

    #[inline]
    fn decrypt_in_place_detached(
        &self,
        nonce: &GenericArray<u8, N>,
        aad: &[u8],
        buffer: &mut [u8],
        tag: &Tag,
    ) -> Result<(), Error> {
        construction::check_upstreams_limit(buffer.len()).map_err(|_| Error)?;
        let stream = other_stream::<C>(&self.key, nonce);
        construction::open(&self.key, nonce, stream, aad, buffer.into(), tag.as_ref())
            .map_err(|_| Error)
    }
}

/// The stream `C`, unless chasse has an AEAD for it. Upstream's `C` need not be `'static`, as the
/// standard library's `TypeId` would require.
#[inline]
fn other_stream<C: KeyIvInit<KeySize = U32> + StreamCipher>(
    key: &[u8; 32],
    nonce: &cipher::Iv<C>,
) -> Option<impl FnMut(Buffer<'_>) -> Result<(), NewerError>> {
    let fused = [typeid::of::<ChaCha20>(), typeid::of::<XChaCha20>()];
    (!fused.contains(&typeid::of::<C>())).then(|| {
        let mut stream = C::new(key.into(), nonce);
        move |buffer: Buffer<'_>| {
            stream
                .try_apply_keystream(buffer.into_out())
                .map_err(|_| NewerError)
        }
    })
}

impl<C, N: ArrayLength<u8>> Clone for ChaChaPoly1305<C, N> {
    fn clone(&self) -> Self {
        Self::new((&self.key.0).into())
    }
}

impl<C, N: ArrayLength<u8>> zeroize::ZeroizeOnDrop for ChaChaPoly1305<C, N> {}
