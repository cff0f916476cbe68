//! The boundary with OpenSSL, as provider-base(7), provider-cipher(7) and
//! provider-mac(7) define it.
//!
//! Every `unsafe extern "C"` function here relies on that contract: a context is one
//! that this provider made and that no other thread is changing, a buffer is null or
//! valid for its length, and a parameter array is null or ends in a null name.

mod buffers;
mod cipher;
mod context;
mod dispatch;
mod host;
mod mac;
mod param;
mod provider;

pub use param::Param;
pub use provider::OSSL_provider_init;
