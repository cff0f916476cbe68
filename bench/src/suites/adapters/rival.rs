//! What the packet rivals have in common.

pub const BATCH_LEN: usize = 32;
pub const SESSIONS: usize = 4;
pub const MTU: usize = 1420;
/// Where a datagram's payload starts. An SSH packet starts later, so that its payload does too.
pub const HEADER_LEN: usize = 16;
pub const TAG_LEN: usize = chasse::TAG_LEN;
pub const IPV4: u8 = 4;
/// The first session's. Lower ones are reserved.
pub const FIRST_SPI: u32 = 256;

#[derive(Clone, PartialEq)]
#[repr(align(64))]
pub struct Buffer(pub [u8; 1536]);

/// Both halves of some sessions. Buffer `i` belongs to datagram session `i % SESSIONS`.
pub trait Rival: 'static {
    fn seal(&mut self, buffers: &mut [Buffer], payload_len: usize);
    /// Panics unless every packet is accepted.
    fn open(&mut self, buffers: &mut [Buffer], payload_len: usize);
}

pub fn wireguard_text_len(payload_len: usize) -> usize {
    payload_len.next_multiple_of(16).min(MTU)
}

pub fn esp_text_len(payload_len: usize) -> usize {
    (payload_len + 2).next_multiple_of(4)
}

pub fn key<const LEN: usize>(session: usize) -> [u8; LEN] {
    std::array::from_fn(|i| (session + i) as u8)
}

pub fn buffers() -> Vec<Buffer> {
    vec![Buffer(std::array::from_fn(|i| i as u8)); BATCH_LEN]
}
