//! The specifications' own examples, which tie the reference to them without any file.

use crate::support::case::Case;
use crate::support::hex_array;
use crate::support::stream;
use crate::{poly1305, reference};

const SUNSCREEN: &[u8] = b"Ladies and Gentlemen of the class of '99: \
    If I could offer you only one tip for the future, sunscreen would be it.";

fn counting_from<const LEN: usize>(first: u8) -> [u8; LEN] {
    std::array::from_fn(|i| first + i as u8)
}

/// The tag covers the ciphertext, so it vouches for that too.
fn check_aead<const N: usize>(
    key: [u8; 32],
    nonce: [u8; N],
    aad: &str,
    plaintext: &[u8],
    tag: &str,
) {
    let ciphertext = reference::crypt(&key, &nonce, plaintext);
    let case = Case::from_ciphertext(key, nonce, &hex::decode(aad).unwrap(), &ciphertext);
    assert_eq!(hex::encode(case.tag), tag);
    case.check();
}

#[test]
fn rfc_8439_quarter_round() {
    let mut state = [0; 16];
    state[..4].copy_from_slice(&[0x1111_1111, 0x0102_0304, 0x9b8d_6f43, 0x0123_4567]);
    reference::quarter_round(&mut state, [0, 1, 2, 3]);
    assert_eq!(
        state[..4],
        [0xea2a_92f4, 0xcb1c_f8ce, 0x4581_472e, 0x5881_c4bb]
    );
}

#[test]
fn rfc_8439_block() {
    let (key, nonce) = (counting_from(0), hex_array("000000090000004a00000000"));
    let block: [u8; 64] = hex_array(
        "10f1e7e4d13b5915500fdd1fa32071c4c7d1f4c733c068030422aa9ac3d46c4e\
         d2826446079faa0914c2d705d98b02a2b5129cd1de164eb9cbd083e8a2503c4e",
    );
    assert_eq!(reference::keystream(20, &key, &nonce, 64, 64), block);
    stream::check::<20, 12>(&key, &nonce, 64, &block);
}

#[test]
fn rfc_8439_mac() {
    let key = hex_array("85d6be7857556d337f4452fe42d506a80103808afb0db2fd4abff6af4149f51b");
    let message = b"Cryptographic Forum Research Group";
    let tag = hex_array("a8061dc1305136c6c22b8baf0c0127a9");
    assert_eq!(reference::poly1305(&key, message), tag);
    poly1305::check(&key, message, 13, tag);
}

#[test]
fn rfc_8439_aead() {
    let nonce = hex_array::<12>("070000004041424344454647");
    let tag = "1ae10b594f09e26a7e902ecbd0600691";
    check_aead(
        counting_from(0x80),
        nonce,
        "50515253c0c1c2c3c4c5c6c7",
        SUNSCREEN,
        tag,
    );
}

#[test]
fn xchacha_draft_aead() {
    let nonce = counting_from::<24>(0x40);
    let tag = "c0875924c1c7987947deafd8780acf49";
    check_aead(
        counting_from(0x80),
        nonce,
        "50515253c0c1c2c3c4c5c6c7",
        SUNSCREEN,
        tag,
    );
}

#[test]
fn draft_agl_aead() {
    let key = hex_array("4290bcb154173531f314af57f3be3b5006da371ece272afa1b5dbdd1100a1007");
    let (nonce, plaintext) = (
        hex_array::<8>("cd7cf67be39c794a"),
        hex_array::<10>("86d09974840bded2a5ca"),
    );
    check_aead(
        key,
        nonce,
        "87e229d4500845a079c0",
        &plaintext,
        "677dabf4e3d24b876bb284753896e1d6",
    );
}

#[test]
fn rfc_9001_header_mask() {
    let key = hex_array("25a282b9e82f06f21f488917a4fc8f1b73573685608597d0efcb076b0ab7a7a4");
    let (sample, mask) = (
        hex_array("5e5cd55c41f69080575d7999c25a5bfb"),
        hex_array("aefefe7d03"),
    );
    assert_eq!(reference::header_mask(&key, &sample), mask);
    assert_eq!(chasse::quic::HeaderKey::new(&key).mask(&sample), mask);
}
