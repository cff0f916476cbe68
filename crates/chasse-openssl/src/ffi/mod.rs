//! The functions that OpenSSL calls, as provider-base(7), provider-cipher(7) and
//! provider-mac(7) define it.
//!
//! Every `unsafe extern "C"` function here relies on that contract: a context is one
//! that this provider made and that no other thread is changing, a buffer is null or
//! valid for its length, and a parameter array is null or ends in a null name.

mod cipher;
mod context;
mod mac;
mod provider;

pub use provider::OSSL_provider_init;
