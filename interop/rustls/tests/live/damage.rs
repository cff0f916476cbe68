//! What can happen to a record on its way to us, and how the connection must end.

use rustls::{AlertDescription, Error};

use crate::link::{HEADER_LEN, Link, read_record};
use crate::peer::Peer;

#[derive(Clone, Copy, Debug)]
pub enum Damage {
    Type,
    Version,
    Text,
    Tag,
    Replayed,
    CutByOneByte,
    CutBelowATag,
    Oversized,
}

impl Damage {
    pub const ALL: [Self; 8] = [
        Self::Type,
        Self::Version,
        Self::Text,
        Self::Tag,
        Self::Replayed,
        Self::CutByOneByte,
        Self::CutBelowATag,
        Self::Oversized,
    ];

    /// Damages the peer's next record, which must hold application data.
    pub fn assert_ends_connection(self, link: &mut Link, peer: &mut Peer) {
        eprintln!("damage: {self:?}");
        let mut record = read_record(&mut link.socket);
        let body_len = record.len() - HEADER_LEN;
        match self {
            Self::Type => record[0] = rustls::ContentType::Handshake.into(),
            Self::Version => record[2] ^= 1,
            Self::Text => record[HEADER_LEN] ^= 1,
            Self::Tag => *record.last_mut().unwrap() ^= 0x80,
            Self::Replayed => {
                link.deliver(&record).unwrap();
                assert_ne!(link.drain().0, "");
            }
            Self::CutByOneByte => resize_body(&mut record, body_len - 1),
            Self::CutBelowATag => resize_body(&mut record, 15),
            Self::Oversized => resize_body(&mut record, 16_384 + 257),
        }
        let (error, alert) = match self {
            Self::Oversized => (
                Error::PeerSentOversizedRecord,
                AlertDescription::RecordOverflow,
            ),
            _ => (Error::DecryptError, AlertDescription::BadRecordMac),
        };

        assert_eq!(link.deliver(&record), Err(error));
        assert_eq!(link.drain().0, "");
        peer.assert_prints(&format!("alert number {}\n", u8::from(alert)));
    }
}

fn resize_body(record: &mut Vec<u8>, len: usize) {
    record.resize(HEADER_LEN + len, 0);
    record[3..HEADER_LEN].copy_from_slice(&u16::try_from(len).unwrap().to_be_bytes());
}
