//! A very long message and many threads give OpenSSL's bytes.

use crate::support::assert_same;
use chasse::{Backend, ChaCha20Poly1305, Error, parallel};
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Barrier;

const KEY: [u8; 32] = *b"thirty-two bytes of a secret key";
const MEBIBYTE: usize = 1 << 20;
const AAD: &[u8] = b"thirteen byte";

fn openssl(arguments: &str) -> Child {
    Command::new("openssl")
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("this test needs the openssl program")
}

/// Checks that `ciphertext` is OpenSSL's encryption of zeros, and returns OpenSSL's tag for it.
/// The openssl program has no AEAD mode, so this joins its ChaCha20 and its Poly1305.
fn openssl_tag(nonce: &[u8; 12], ciphertext: &[u8]) -> [u8; 16] {
    let (key, nonce) = (hex::encode(KEY), hex::encode(nonce));
    let mut stream = openssl(&format!(
        "enc -chacha20 -bufsize 65536 -in /dev/zero -K {key} -iv 00000000{nonce}"
    ));
    let (keystream, mut block_0) = (stream.stdout.as_mut().unwrap(), [0; 64]);
    keystream.read_exact(&mut block_0).unwrap();
    let mut expected = vec![0; MEBIBYTE];
    for (i, chunk) in ciphertext.chunks(MEBIBYTE).enumerate() {
        let expected = &mut expected[..chunk.len()];
        keystream.read_exact(expected).unwrap();
        assert_same(chunk, expected, format_args!("mebibyte {i}"));
    }
    stream.kill().unwrap();
    stream.wait().unwrap();

    let one_time_key = hex::encode(&block_0[..32]);
    let mut mac = openssl(&format!(
        "mac -binary -macopt hexkey:{one_time_key} POLY1305"
    ));
    let lengths = [AAD, ciphertext].map(|part| (part.len() as u64).to_le_bytes());
    for part in [AAD, ciphertext, lengths.as_flattened()] {
        let input = mac.stdin.as_mut().unwrap();
        input.write_all(part).unwrap();
        let padding = part.len().wrapping_neg() % 16;
        input.write_all(&[0; 16][..padding]).unwrap();
    }
    mac.wait_with_output().unwrap().stdout.try_into().unwrap()
}

/// A plain loop would take a minute unoptimised.
fn is_zero(text: &[u8]) -> bool {
    let zeros = vec![0; MEBIBYTE];
    let mut chunks = text.chunks(MEBIBYTE);
    chunks.all(|chunk| *chunk == zeros[..chunk.len()])
}

#[test]
#[ignore = "needs 5 GiB of memory and the openssl program"]
fn a_message_past_4_gib() {
    let len = usize::try_from((1u64 << 32) + (1 << 20) + 77).expect("a 64-bit target");
    let (cipher, nonce) = (ChaCha20Poly1305::new(&KEY), &[3; 12]);
    let text = &mut vec![0; len][..];
    let tag = cipher.seal_in_place(nonce, AAD, text).unwrap();
    assert_eq!(tag, openssl_tag(nonce, text), "OpenSSL's tag differs");

    text[len - 1] ^= 1;
    let verdict = parallel::open_in_place(&cipher, nonce, AAD, text, &tag);
    assert_eq!(verdict, Err(Error::Authentication));
    text[len - 1] ^= 1;
    assert_eq!(cipher.open_in_place(nonce, AAD, text, &tag), Ok(()));
    assert!(is_zero(text));

    assert_eq!(parallel::seal_in_place(&cipher, nonce, AAD, text), Ok(tag));
    // The portable back end shares no loop with the vector ones.
    let portable = ChaCha20Poly1305::with_backend(&KEY, Backend::portable());
    assert_eq!(portable.open_in_place(nonce, AAD, text, &tag), Ok(()));
    assert!(is_zero(text));
}

#[test]
#[ignore = "needs the openssl program"]
fn many_threads_sharing_one_cipher() {
    const THREADS: usize = 64;
    let cipher = &ChaCha20Poly1305::new(&KEY);
    let start = &Barrier::new(THREADS);
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || {
                let (nonce, zeros) = (&[thread as u8; 12], vec![0; thread.pow(3)]);
                start.wait();
                let sealed = cipher.seal(nonce, AAD, &zeros).unwrap();
                for _ in 0..100 {
                    assert!(cipher.open(nonce, AAD, &sealed).unwrap() == zeros);
                    assert!(cipher.seal(nonce, AAD, &zeros).unwrap() == sealed);
                }
                let (ciphertext, tag) = sealed.split_last_chunk().unwrap();
                assert_eq!(
                    *tag,
                    openssl_tag(nonce, ciphertext),
                    "OpenSSL's tag differs"
                );
            });
        }
    });
}
