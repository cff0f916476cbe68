use core::fmt;

/// Why a call was refused. The session and the buffer are as they were before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Error {
    /// The packet is shorter than its format allows or, in SSH, than it claims.
    TooShort,
    /// The packet or payload exceeds the format's limit or the tunnel's MTU.
    TooLong,
    /// The buffer can't hold the payload with its header, padding and tag.
    BufferTooSmall,
    /// The header is invalid: not a WireGuard transport message, a counter or an SPI
    /// that no sender may use, or an SSH length that doesn't describe the packet.
    BadHeader,
    /// The packet is addressed to another SPI or receiver index.
    UnknownSession,
    /// A packet with this counter has already been accepted.
    Replayed,
    /// The counter lies behind the [replay window](crate::REPLAY_WINDOW).
    TooOld,
    /// The tag is wrong: the packet is forged, damaged or under another key.
    Authentication,
    /// The packet is authentic, but its padding breaks the format's rules.
    BadPadding,
    /// The key, or the reserved range, has too few counters left.
    Exhausted,
    /// An SSH rekey was given the key that is already in use.
    KeyReused,
    /// An SSH rekey was asked of a reserved range, not of the connection's own sender.
    ReservedRange,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooShort => "the packet is too short",
            Self::TooLong => "the packet exceeds the format's size limit or the MTU",
            Self::BufferTooSmall => "the buffer has no room for the header, padding and tag",
            Self::BadHeader => "the packet's header is invalid",
            Self::UnknownSession => "the packet is addressed to an unknown session",
            Self::Replayed => "the packet has already been received",
            Self::TooOld => "the packet is older than the replay window",
            Self::Authentication => "the packet failed authentication",
            Self::BadPadding => "the packet's padding is invalid",
            Self::Exhausted => "too few packet counters are left; negotiate a new key",
            Self::KeyReused => "the new key is the one already in use",
            Self::ReservedRange => "a reserved range can't be rekeyed; reserve a new one",
        })
    }
}

impl core::error::Error for Error {}
