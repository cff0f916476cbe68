//! chasse-packet against other people's programs and the published examples.
//!
//! `.ci/run protocols` installs those programs and runs these tests.

mod ip;
mod known_answers;
mod noise;
mod openssh;
mod peer;
mod scapy;
mod wireguard_go;

/// A path that the CI step passes on.
fn path_from_env(name: &str) -> std::path::PathBuf {
    std::env::var_os(name)
        .unwrap_or_else(|| panic!("{name} is not set; run these tests with .ci/run protocols"))
        .into()
}

/// Bytes that differ with their position and with `len`.
fn pattern(len: usize) -> Vec<u8> {
    (len..2 * len).map(|i| (i % 251) as u8).collect()
}

/// `payload` with room for a header before it and a trailer after it.
fn buffer_around(payload: &[u8], header_len: usize, trailer_len: usize) -> Vec<u8> {
    [&vec![0xee; header_len], payload, &vec![0xee; trailer_len]].concat()
}
