//! Why a call fails, and how that reads on OpenSSL's error stack.

use std::ffi::CStr;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    Forgery,
    Internal,
    UnreadableParameter,
    UnwritableParameter,
    KeyLength,
    OutputTooSmall,
    IvLength,
    NoKey,
    TlsHeader,
    NullInput,
    TagLength,
    NoTag,
    TagWhileEncrypting,
    UnknownBackend,
    AadAfterText,
    MessageFinished,
    MacKeySpent,
    TlsRecord,
    TooLong,
}

impl Failure {
    /// The `PROV_R_*` code, which is the built-in provider's where that has one,
    /// and an explanation. OpenSSL reads the latter as a `printf` format.
    ///
    /// A forgery has no entry, as with the built-in ciphers: callers tell it from a
    /// fault by the empty stack, and DTLS and QUIC carry on after one.
    pub fn stack_entry(self) -> Option<(u32, &'static CStr)> {
        Some(match self {
            Self::Forgery => return None,
            Self::Internal => (102, c"internal error in chasse"),
            Self::UnreadableParameter => (103, c"a parameter has the wrong type or size"),
            Self::UnwritableParameter => (104, c"the answer does not fit the parameter"),
            Self::KeyLength => (105, c"the key must be 32 bytes"),
            Self::OutputTooSmall => (106, c"the output is missing or too short"),
            Self::IvLength => (109, c"the IV must be 12 bytes, or 16 for bare ChaCha20"),
            Self::NoKey => (114, c"set a key first"),
            Self::TlsHeader => (
                115,
                c"the TLS header is not 13 bytes or leaves no room for a tag",
            ),
            Self::NullInput => (115, c"the input is null but its length is not zero"),
            Self::TagLength => (118, c"a tag is 1 to 16 bytes"),
            Self::NoTag => (
                119,
                c"set the tag before decrypting ends; get it after encrypting ends",
            ),
            Self::TagWhileEncrypting => (120, c"encrypting computes the tag"),
            Self::UnknownBackend => (
                211,
                c"the backend setting names nothing that this CPU can run",
            ),
            Self::AadAfterText => (212, c"associated data must come before the text"),
            Self::MessageFinished => (212, c"the message has ended; set a new IV"),
            Self::MacKeySpent => (212, c"a Poly1305 key serves one message; set a new one"),
            Self::TlsRecord => (
                230,
                c"a TLS record is one update over the payload and its tag",
            ),
            Self::TooLong => (230, c"the message is too long for one IV"),
        })
    }
}

impl From<chasse::Error> for Failure {
    fn from(error: chasse::Error) -> Self {
        match error {
            chasse::Error::Authentication => Self::Forgery,
            chasse::Error::TooLong => Self::TooLong,
            chasse::Error::AadAfterText => Self::AadAfterText,
            _ => Self::Internal,
        }
    }
}
