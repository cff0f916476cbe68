//! ChaCha20-Poly1305 from [`chasse`] for [`rustls`]: TLS 1.3, TLS 1.2 and QUIC.
//!
//! [`accelerate`] takes the crypto provider that you use today and swaps its
//! ChaCha20-Poly1305 for chasse's. Nothing changes on the wire.
//!
//! ```
//! # #[allow(deprecated)]
//! # let provider = rustls::crypto::ring::default_provider();
//! // `provider` is, for example, `rustls::crypto::aws_lc_rs::default_provider()`.
//! chasse_rustls::accelerate(provider)
//!     .install_default()
//!     .expect("no provider is installed yet");
//! ```
//!
//! [`RecordSizingWriter`] keeps records short while a connection is slow, with
//! any cipher suite.
//!
//! # Features
//!
//! | Feature | Default | Effect |
//! |---|---|---|
//! | `tls12` | no | Turns on TLS 1.2 in rustls, and swaps its suites too |
//! | `draft-suites` | no | The `draft` module: the suites of 2013, for peers that predate RFC 7905 |

mod activity;
#[cfg(feature = "draft-suites")]
pub mod draft;
mod provider;
mod quic;
mod record_key;
mod record_size;
mod suite_cache;
#[cfg(feature = "tls12")]
mod tls12;
mod tls13;
mod traffic_key;

pub use provider::{accelerate, is_accelerated};
pub use record_size::{RecordSizer, RecordSizingWriter};
