//! The crate's one error type.

use core::fmt;

/// Why a call was refused. Only [`Authentication`](Self::Authentication) can follow a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Error {
    /// The message is forged, damaged or cut, or the key, nonce or associated data is wrong.
    Authentication,
    /// The request goes past the end of the keystream for one key and nonce.
    TooLong,
    /// The input and the output differ in length.
    LengthMismatch,
    /// A packet's buffer is too short to hold a tag.
    NoRoomForTag,
    /// A packet has been sealed or opened already; sealing it now would reuse its nonce.
    AlreadyProcessed,
    /// A packet's plaintext or verdict was asked for before it was opened.
    NotOpened,
    /// Associated data was given after the text had begun.
    AadAfterText,
    /// A truncated tag is not 1 to 16 bytes long.
    TagLength,
    /// The operating system gave no random bytes.
    Random,
    /// A sender was given a number that is not above its last, which could repeat a nonce.
    NumberReused,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Authentication => "authentication failed",
            Self::TooLong => "too much data for one key and nonce",
            Self::LengthMismatch => "input and output differ in length",
            Self::NoRoomForTag => "the packet's buffer has no room for a 16-byte tag",
            Self::AlreadyProcessed => "the packet has been sealed or opened already",
            Self::NotOpened => "the packet has not been opened",
            Self::AadAfterText => "associated data must come before the text",
            Self::TagLength => "a tag must be 1 to 16 bytes long",
            Self::Random => "the operating system gave no random bytes",
            Self::NumberReused => "a message's number must be above the last one sealed",
        })
    }
}

impl core::error::Error for Error {}
