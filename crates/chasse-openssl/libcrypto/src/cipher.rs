//! `EVP_CIPHER_CTX`. Each method is the call that libssl would make, and nothing more.

use std::ffi::{CStr, c_int};
use std::ptr;

use crate::functions::{NONE, Object, Param};
use crate::{Libcrypto, Provider, Refused, status};

const SET_IV_LEN: c_int = 0x9;
const GET_TAG: c_int = 0x10;
const SET_TAG: c_int = 0x11;
const SET_FIXED_IV: c_int = 0x12;
const SET_TLS_HEADER: c_int = 0x16;

/// libcrypto reads keys and IVs without being told their length. These ciphers take
/// at most 32 and 16 bytes, and write no more than they read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cipher {
    /// The AEAD.
    ChaCha20Poly1305,
    /// The bare stream.
    ChaCha20,
    /// What TLS would use otherwise.
    Aes128Gcm,
    /// For the benchmark, as are the rest.
    Aes256Gcm,
    /// Counter mode.
    Aes256Ctr,
    /// Unpadded, and on whole blocks only.
    Aes256Cbc,
    /// Unpadded, and on whole blocks only.
    Camellia256Cbc,
}

impl Cipher {
    /// OpenSSL's name for it.
    pub fn name(self) -> &'static CStr {
        match self {
            Self::ChaCha20Poly1305 => c"ChaCha20-Poly1305",
            Self::ChaCha20 => c"ChaCha20",
            Self::Aes128Gcm => c"AES-128-GCM",
            Self::Aes256Gcm => c"AES-256-GCM",
            Self::Aes256Ctr => c"AES-256-CTR",
            Self::Aes256Cbc => c"AES-256-CBC",
            Self::Camellia256Cbc => c"CAMELLIA-256-CBC",
        }
    }
}

/// The `enc` argument of `EVP_CipherInit_ex`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Encrypt.
    Encrypt = 1,
    /// Decrypt.
    Decrypt = 0,
    /// As before.
    Unchanged = -1,
}

/// Where an update reads and writes.
pub enum Data<'a> {
    /// Associated data: the output is null.
    Associated(&'a [u8]),
    /// One buffer for both.
    InPlace(&'a mut [u8]),
    /// Input, and output of the same length.
    Apart(&'a [u8], &'a mut [u8]),
    /// One buffer, where the output starts this many bytes after the input, or before it if negative.
    Shifted(&'a mut [u8], isize),
    /// Input and output are null.
    Null,
}

impl Data<'_> {
    #[inline]
    fn pointers(&mut self) -> (*const u8, *mut u8, c_int) {
        let (input, output, len) = match self {
            Self::Associated(input) => (input.as_ptr(), ptr::null_mut(), input.len()),
            Self::InPlace(buffer) => return Data::Shifted(buffer, 0).pointers(),
            Self::Apart(input, output) => {
                assert_eq!(input.len(), output.len());
                (input.as_ptr(), output.as_mut_ptr(), input.len())
            }
            Self::Shifted(buffer, shift) => {
                let len = buffer
                    .len()
                    .checked_sub(shift.unsigned_abs())
                    .expect("a shift within the buffer");
                let first = buffer.as_mut_ptr();
                let second = first.wrapping_add(shift.unsigned_abs());
                if *shift < 0 {
                    (second.cast_const(), first, len)
                } else {
                    (first.cast_const(), second, len)
                }
            }
            Self::Null => (ptr::null(), ptr::null_mut(), 0),
        };
        (input, output, len.try_into().expect("less than 2 GiB"))
    }
}

/// A context that has a cipher.
pub struct CipherContext {
    library: Libcrypto,
    context: Object,
    /// Padding or a part of a block would make it write more than it reads.
    is_cbc: bool,
}

impl CipherContext {
    /// An encrypting context without a key. An empty `query` leaves the provider to the configuration.
    pub fn new(library: Libcrypto, cipher: Cipher, query: &CStr) -> Result<Self, Refused> {
        let is_cbc = matches!(cipher, Cipher::Aes256Cbc | Cipher::Camellia256Cbc);
        let mut new = Self::empty(library, is_cbc)?;
        // SAFETY: the context takes its own reference to the cipher, and refuses a null one.
        status(unsafe {
            let cipher = (library.0.EVP_CIPHER_fetch)(NONE, cipher.name().as_ptr(), query.as_ptr());
            let code = (library.0.EVP_CipherInit_ex)(
                new.context,
                cipher,
                NONE,
                ptr::null(),
                ptr::null(),
                1,
            );
            (library.0.EVP_CIPHER_free)(cipher);
            code
        })?;
        if is_cbc {
            new.set_padding(false)?;
        }
        Ok(new)
    }

    fn empty(library: Libcrypto, is_cbc: bool) -> Result<Self, Refused> {
        // SAFETY: it has no preconditions.
        let context = unsafe { (library.0.EVP_CIPHER_CTX_new)() };
        if context.is_null() {
            Err(Refused)
        } else {
            Ok(Self {
                library,
                context,
                is_cbc,
            })
        }
    }

    /// `EVP_CIPHER_CTX_copy`.
    pub fn copy(&self) -> Result<Self, Refused> {
        let copy = Self::empty(self.library, self.is_cbc)?;
        // SAFETY: both contexts are live.
        status(unsafe { (self.library.0.EVP_CIPHER_CTX_copy)(copy.context, self.context) })?;
        Ok(copy)
    }

    /// Who implements the cipher.
    pub fn provider(&self) -> Provider {
        let functions = self.library.0;
        // SAFETY: the context keeps its fetched cipher alive, and that its provider.
        unsafe {
            let cipher = (functions.EVP_CIPHER_CTX_get0_cipher)(self.context);
            let provider = (functions.EVP_CIPHER_get0_provider)(cipher);
            self.library.describe(provider)
        }
    }

    /// The lengths of key, IV and block, and the cipher's flags.
    pub fn shape(&self) -> [i64; 4] {
        let functions = self.library.0;
        // SAFETY: the context is live and has a cipher.
        unsafe {
            [
                (functions.EVP_CIPHER_CTX_get_key_length)(self.context).into(),
                (functions.EVP_CIPHER_CTX_get_iv_length)(self.context).into(),
                (functions.EVP_CIPHER_CTX_get_block_size)(self.context).into(),
                (functions.EVP_CIPHER_get_flags)((functions.EVP_CIPHER_CTX_get0_cipher)(
                    self.context,
                )) as i64,
            ]
        }
    }

    /// `EVP_CipherInit_ex`. The cipher takes as much of `key` and `iv` as it needs.
    #[inline]
    pub fn init(
        &mut self,
        direction: Direction,
        key: Option<&[u8; 32]>,
        iv: Option<&[u8; 16]>,
    ) -> Result<(), Refused> {
        let key = key.map_or(ptr::null(), |key| key.as_ptr());
        let iv = iv.map_or(ptr::null(), |iv| iv.as_ptr());
        // SAFETY: see `Cipher`; `set_iv_len` keeps the bound.
        status(unsafe {
            (self.library.0.EVP_CipherInit_ex)(
                self.context,
                NONE,
                NONE,
                key,
                iv,
                direction as c_int,
            )
        })
    }

    /// `EVP_CipherInit_ex2`: the quickest start of a message, with the tag to expect if there is one.
    #[inline]
    pub fn start(
        &mut self,
        key: Option<&[u8; 32]>,
        iv: &[u8; 16],
        tag: Option<&[u8; 16]>,
    ) -> Result<(), Refused> {
        let key = key.map_or(ptr::null(), |key| key.as_ptr());
        let params = tag.map(|tag| tag_param(tag.as_ptr().cast_mut()));
        let params = params
            .as_ref()
            .map_or(ptr::null(), |params| params.as_ptr());
        let init = self.library.0.EVP_CipherInit_ex2;
        // SAFETY: as for `init`. The array is terminated, and the tag is only read.
        status(unsafe {
            init(
                self.context,
                NONE,
                key,
                iv.as_ptr(),
                Direction::Unchanged as c_int,
                params,
            )
        })
    }

    /// The computed tag as a parameter, which is quicker than [`get_tag`](Self::get_tag)'s control.
    #[inline]
    pub fn tag(&mut self) -> Result<[u8; 16], Refused> {
        let mut tag = [0; 16];
        let mut params = tag_param(tag.as_mut_ptr());
        // SAFETY: the array is terminated, and states the tag's size.
        status(unsafe {
            (self.library.0.EVP_CIPHER_CTX_get_params)(self.context, params.as_mut_ptr())
        })?;
        Ok(tag)
    }

    /// `EVP_CipherUpdate`; returns the length that it reports.
    #[inline]
    pub fn update(&mut self, mut data: Data) -> Result<usize, Refused> {
        let ((input, output, len), mut written) = (data.pointers(), 0);
        assert!(!self.is_cbc || len % 16 == 0);
        // SAFETY: each pointer is null or valid for `len` bytes.
        status(unsafe {
            (self.library.0.EVP_CipherUpdate)(self.context, output, &mut written, input, len)
        })?;
        Ok(written as usize)
    }

    /// `EVP_Cipher`; returns the length that it reports.
    pub fn cipher(&mut self, mut data: Data) -> Result<usize, Refused> {
        let (input, output, len) = data.pointers();
        assert!(!self.is_cbc || len % 16 == 0);
        // SAFETY: each pointer is null or valid for `len` bytes.
        let written = unsafe {
            (self.library.0.EVP_Cipher)(self.context, output, input, len.cast_unsigned())
        };
        written.try_into().map_err(|_| Refused)
    }

    /// `EVP_CipherFinal_ex`; returns the length that it reports.
    #[inline]
    pub fn finish(&mut self) -> Result<usize, Refused> {
        let (mut block, mut written) = (0, 0);
        // SAFETY: there is room for a block, which is one byte; CBC holds nothing back.
        status(unsafe {
            (self.library.0.EVP_CipherFinal_ex)(self.context, &mut block, &mut written)
        })?;
        Ok(written as usize)
    }

    /// Sets the expected tag.
    #[inline]
    pub fn set_tag(&mut self, tag: &[u8]) -> Result<(), Refused> {
        // SAFETY: this control only reads.
        unsafe { self.control(SET_TAG, tag.len(), tag.as_ptr().cast_mut()) }.map(drop)
    }

    /// Fills `tag` with the start of the computed tag.
    #[inline]
    pub fn get_tag(&mut self, tag: &mut [u8]) -> Result<(), Refused> {
        // SAFETY: the slice is writable.
        unsafe { self.control(GET_TAG, tag.len(), tag.as_mut_ptr()) }.map(drop)
    }

    /// Announces the tag's length.
    pub fn set_tag_len(&mut self, len: usize) -> Result<(), Refused> {
        // SAFETY: this control accepts null.
        unsafe { self.control(SET_TAG, len, ptr::null_mut()) }.map(drop)
    }

    /// `EVP_CIPHER_CTX_get_tag_length`.
    pub fn tag_len(&self) -> usize {
        // SAFETY: the context is live.
        unsafe { (self.library.0.EVP_CIPHER_CTX_get_tag_length)(self.context) as usize }
    }

    /// Announces the IV's length, which is at most 16.
    pub fn set_iv_len(&mut self, len: usize) -> Result<(), Refused> {
        assert!(len <= 16);
        // SAFETY: this control accepts null.
        unsafe { self.control(SET_IV_LEN, len, ptr::null_mut()) }.map(drop)
    }

    /// Sets the IV as TLS 1.2's fixed part.
    pub fn set_fixed_iv(&mut self, iv: &[u8]) -> Result<(), Refused> {
        // SAFETY: the copy is writable.
        unsafe { self.control(SET_FIXED_IV, iv.len(), iv.to_vec().as_mut_ptr()) }.map(drop)
    }

    /// Announces a TLS 1.2 record; returns the room that its tag needs.
    pub fn set_tls_header(&mut self, header: &[u8]) -> Result<usize, Refused> {
        // SAFETY: the copy is writable.
        unsafe { self.control(SET_TLS_HEADER, header.len(), header.to_vec().as_mut_ptr()) }
    }

    /// `EVP_CIPHER_CTX_set_padding`, which means nothing to the stream ciphers.
    pub fn set_padding(&mut self, padding: bool) -> Result<(), Refused> {
        assert!(!(self.is_cbc && padding));
        // SAFETY: the context is live.
        status(unsafe { (self.library.0.EVP_CIPHER_CTX_set_padding)(self.context, padding.into()) })
    }

    /// # Safety
    /// `data` is valid for `len` bytes, in the way that the control uses it.
    #[inline]
    unsafe fn control(
        &mut self,
        control: c_int,
        len: usize,
        data: *mut u8,
    ) -> Result<usize, Refused> {
        let len = len.try_into().map_err(|_| Refused)?;
        // SAFETY: the context is live, and the caller vouches for the rest.
        let answer =
            unsafe { (self.library.0.EVP_CIPHER_CTX_ctrl)(self.context, control, len, data) };
        status(answer).map(|()| answer as usize)
    }
}

#[inline]
fn tag_param(tag: *mut u8) -> [Param; 2] {
    Param::array(c"tag", Param::OCTET_STRING, tag.cast(), 16)
}

impl Drop for CipherContext {
    fn drop(&mut self) {
        // SAFETY: it is ours, and this is its last use.
        unsafe { (self.library.0.EVP_CIPHER_CTX_free)(self.context) }
    }
}
