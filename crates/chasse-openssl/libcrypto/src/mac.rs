//! `EVP_MAC_CTX`, for Poly1305.

use std::ffi::CStr;
use std::ptr;

use crate::functions::{NONE, Object, Param};
use crate::{Libcrypto, Provider, Refused, status};

/// A Poly1305 context.
pub struct MacContext {
    library: Libcrypto,
    context: Object,
}

impl MacContext {
    /// A context without a key. An empty `query` leaves the provider to the configuration.
    pub fn new(library: Libcrypto, query: &CStr) -> Result<Self, Refused> {
        // SAFETY: the context takes its own reference to the MAC, which is not null.
        let context = unsafe {
            let mac = (library.0.EVP_MAC_fetch)(NONE, c"POLY1305".as_ptr(), query.as_ptr());
            if mac.is_null() {
                return Err(Refused);
            }
            let context = (library.0.EVP_MAC_CTX_new)(mac);
            (library.0.EVP_MAC_free)(mac);
            context
        };
        Self::own(library, context)
    }

    fn own(library: Libcrypto, context: Object) -> Result<Self, Refused> {
        if context.is_null() {
            Err(Refused)
        } else {
            Ok(Self { library, context })
        }
    }

    /// `EVP_MAC_CTX_dup`.
    pub fn copy(&self) -> Result<Self, Refused> {
        // SAFETY: the context is live.
        Self::own(self.library, unsafe {
            (self.library.0.EVP_MAC_CTX_dup)(self.context)
        })
    }

    /// Who implements the MAC.
    pub fn provider(&self) -> Provider {
        let functions = self.library.0;
        // SAFETY: the context keeps its MAC alive, and that its provider.
        unsafe {
            let mac = (functions.EVP_MAC_CTX_get0_mac)(self.context);
            let provider = (functions.EVP_MAC_get0_provider)(mac);
            self.library.describe(provider)
        }
    }

    /// `EVP_MAC_CTX_get_mac_size`.
    pub fn tag_len(&self) -> usize {
        // SAFETY: the context is live.
        unsafe { (self.library.0.EVP_MAC_CTX_get_mac_size)(self.context) }
    }

    /// `EVP_MAC_init`.
    pub fn init(&mut self, key: Option<&[u8]>) -> Result<(), Refused> {
        let (key, len) = key.map_or((ptr::null(), 0), |key| (key.as_ptr(), key.len()));
        // SAFETY: the key is null or comes with its length.
        status(unsafe { (self.library.0.EVP_MAC_init)(self.context, key, len, ptr::null()) })
    }

    /// Sets the key as a parameter.
    pub fn set_key(&mut self, key: &[u8]) -> Result<(), Refused> {
        let params = Param::array(
            c"key",
            Param::OCTET_STRING,
            key.as_ptr().cast_mut().cast(),
            key.len(),
        );
        // SAFETY: the array is terminated, and its data is only read.
        status(unsafe { (self.library.0.EVP_MAC_CTX_set_params)(self.context, params.as_ptr()) })
    }

    /// `EVP_MAC_update`. OpenSSL 3.0's own Poly1305 may crash here if it has no key.
    pub fn update(&mut self, message: &[u8]) -> Result<(), Refused> {
        // SAFETY: the message comes with its length.
        status(unsafe {
            (self.library.0.EVP_MAC_update)(self.context, message.as_ptr(), message.len())
        })
    }

    /// `EVP_MAC_final`; returns the tag's length.
    pub fn finish(&mut self, tag: &mut [u8]) -> Result<usize, Refused> {
        let mut written = 0;
        // SAFETY: the output comes with its length.
        status(unsafe {
            (self.library.0.EVP_MAC_final)(self.context, tag.as_mut_ptr(), &mut written, tag.len())
        })?;
        Ok(written)
    }
}

impl Drop for MacContext {
    fn drop(&mut self) {
        // SAFETY: it is ours, and this is its last use.
        unsafe { (self.library.0.EVP_MAC_CTX_free)(self.context) }
    }
}
