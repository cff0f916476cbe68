//! Usage: interop-patches seal|open FOLDER
//!
//! `seal` leaves there what hpke and age sealed at random, for another build to `open`. Both print
//! a transcript of everything that is not random, which must be the same in every build.

use std::path::Path;
use std::{env, fs};

use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use hpke::{aead::ChaCha20Poly1305 as A, kdf::HkdfSha256 as H, kem::X25519HkdfSha256 as K};

fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|at| (at % 251) as u8).collect()
}

fn lengths() -> impl Iterator<Item = usize> {
    (0..=130).chain([255, 256, 257, 511, 512, 513, 1420, 2047, 2049, 4097, 20_000])
}

/// Prints what each AEAD of one release seals, and what it makes of damaged input.
macro_rules! every_aead {
    ($release:ident, $streams:ident, $in_place:ident, $detached:ident) => {{
        use $release::aead::{Aead, Nonce, Payload, consts::U8};
        use $release::{ChaChaPoly1305, KeyInit, $in_place};

        fn show<C: $in_place + KeyInit + Clone>() {
            assert!(C::new_from_slice(&[0; 31]).is_err());
            let cipher = C::new_from_slice(&pattern(32)).unwrap().clone();
            let mut nonce = Nonce::<C>::default();
            for len in lengths() {
                nonce.fill(len as u8);
                let (msg, aad) = (&pattern(len)[..], &pattern(len % 35)[..]);
                let mut sealed = cipher.encrypt(&nonce, Payload { msg, aad }).unwrap();
                let opened = cipher.decrypt(&nonce, Payload { msg: &sealed, aad });
                assert_eq!(opened.unwrap(), msg);
                let cut = cipher.decrypt(&nonce, &sealed[..len % 17]);
                let forged = cipher.decrypt_in_place(&nonce, b"forged", &mut sealed);
                println!("{cut:?} {forged:?} {sealed:x?}");

                // Any write before the tag has verified would be a segmentation fault.
                let mut page = region::alloc(len + 1, region::Protection::READ).unwrap();
                // SAFETY: the memory is ours and has no other reference. A write would end the test.
                let text = unsafe { std::slice::from_raw_parts_mut(page.as_mut_ptr(), len) };
                let verdict = cipher.$detached(&nonce, aad, text.into(), &Default::default());
                assert!(verdict.is_err());
            }
        }

        show::<ChaChaPoly1305<$streams::ChaCha20>>();
        show::<ChaChaPoly1305<$streams::ChaCha20Legacy, U8>>();
        show::<$release::XChaCha20Poly1305>();
        show::<$release::ChaCha8Poly1305>();
        show::<$release::ChaCha12Poly1305>();
        show::<$release::XChaCha8Poly1305>();
        show::<$release::XChaCha12Poly1305>();
    }};
}

/// Only 0.11 can work out of place.
fn apart<C: new::AeadInOut + new::KeyInit + std::fmt::Debug>() {
    use new::aead::inout::InOutBuf;
    let (cipher, nonce) = (C::new(&Default::default()), Default::default());
    for len in lengths() {
        let (text, mut sealed, mut opened) = (pattern(len), vec![0; len], vec![0xee; len]);
        let buffer = InOutBuf::new(&text, &mut sealed).unwrap();
        let tag = cipher.encrypt_inout_detached(&nonce, b"", buffer).unwrap();
        for aad in [&b"forged"[..], b""] {
            let buffer = InOutBuf::new(&sealed, &mut opened).unwrap();
            let verdict = cipher.decrypt_inout_detached(&nonce, aad, buffer, &tag);
            println!("{cipher:?} {tag:x?} {verdict:?} {opened:x?}");
        }
    }
}

fn noise() {
    let builder = |secret| {
        snow::Builder::new("Noise_NN_25519_ChaChaPoly_SHA256".parse().unwrap())
            .fixed_ephemeral_key_for_testing_only(secret)
    };
    let mut one = builder(&[1; 32]).build_initiator().unwrap();
    let mut other = builder(&[2; 32]).build_responder().unwrap();
    let (mut wire, mut text) = (vec![0; 65535], vec![0; 65535]);
    let len = one.write_message(b"", &mut wire).unwrap();
    other.read_message(&wire[..len], &mut text).unwrap();
    let len = other.write_message(b"payload", &mut wire).unwrap();
    one.read_message(&wire[..len], &mut text).unwrap();
    let [mut one, mut other] = [one, other].map(|end| end.into_transport_mode().unwrap());
    for len in lengths() {
        let end = one.write_message(&pattern(len), &mut wire).unwrap();
        let cut = other.read_message(&wire[..end - 1], &mut text);
        println!("{:x?} {cut:?} {:x?}", &wire[..end], &text[..len]);
        assert_eq!(other.read_message(&wire[..end], &mut text), Ok(len));
        assert_eq!(text[..len], pattern(len));
    }
}

fn seal(folder: &Path, text: &[u8]) {
    use age::secrecy::ExposeSecret;
    let identity = age::pq::Identity::generate();
    fs::write(
        folder.join("identity"),
        identity.to_string().expose_secret(),
    )
    .unwrap();
    fs::write(
        folder.join("age"),
        age::encrypt(&identity.to_public(), text).unwrap(),
    )
    .unwrap();

    let public = K::derive_keypair(&[3; 32]).1;
    let sealed = hpke::single_shot_seal::<A, H, K>(&OpModeS::Base, &public, b"", text, b"aad");
    let (key, sealed) = sealed.unwrap();
    fs::write(folder.join("hpke"), [&key.to_bytes(), &sealed[..]].concat()).unwrap();
}

fn open(folder: &Path, text: &[u8]) {
    let identity = fs::read_to_string(folder.join("identity")).unwrap();
    let identity: age::pq::Identity = identity.parse().unwrap();
    let sealed = fs::read(folder.join("age")).unwrap();
    assert!(age::decrypt(&identity, &sealed).unwrap() == text);
    assert!(age::decrypt(&identity, &sealed[..sealed.len() - 1]).is_err());

    let (secret, sealed) = (
        K::derive_keypair(&[3; 32]).0,
        fs::read(folder.join("hpke")).unwrap(),
    );
    let key = Deserializable::from_bytes(&sealed[..32]).unwrap();
    let open = |aad| {
        hpke::single_shot_open::<A, H, K>(&OpModeR::Base, &secret, &key, b"", &sealed[32..], aad)
    };
    assert!(open(b"aad").unwrap() == text && open(b"forged").is_err());
}

fn main() {
    let [_, command, folder] = &env::args().collect::<Vec<_>>()[..] else {
        panic!("usage: interop-patches seal|open FOLDER");
    };
    let action = if command == "seal" { seal } else { open };
    action(Path::new(folder), &pattern(200_000));
    noise();
    every_aead!(old, chacha20_old, AeadInPlace, decrypt_in_place_detached);
    every_aead!(new, chacha20, AeadInOut, decrypt_inout_detached);
    apart::<new::ChaCha20Poly1305>();
    apart::<new::XChaCha20Poly1305>();
    apart::<new::ChaCha8Poly1305>();
}
