//! One message on several threads gives the standard ciphertext and tag.

use crate::support::case::Case;
use crate::support::forgery::assert_rejected;
use crate::support::form::Form;
use crate::support::sweep::{THINNING, thin};
use crate::support::{assert_same, flip_bit, for_each_nonce_len};
use chasse::{Backend, ChaCha20Poly1305, parallel};
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

for_each_nonce_len!(any_number_of_threads);

const FORMS: [Form; 2] = [Form::ParallelInPlace, Form::ParallelInto];

fn on_threads(count: usize, work: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new()
        .num_threads(count)
        .build()
        .unwrap()
        .install(work);
}

fn any_number_of_threads<const N: usize>() {
    // The first one survives thinning, so it is long enough to be shared out.
    let lengths = [
        (1 << 19) + 77,
        (1 << 16) - 1,
        1 << 17,
        (1 << 18) + 1,
        1 << 20,
        (3 << 20) - 15,
    ];
    // The 2013 construction doesn't pad, so the AAD's length shifts every block of the MAC.
    for (len, aad_len) in thin(lengths.into_iter().zip([13, 0, 8, 1, 23, 1000])) {
        let case = Case::<N>::of_lengths(aad_len, len);
        for threads in thin([3, 1, 2, 8]) {
            on_threads(threads, || {
                for backend in Backend::available().step_by(*THINNING) {
                    case.check_forms(&case.cipher(backend), FORMS);
                }
            });
        }
    }
}

#[test]
fn a_forgery_in_any_share_is_rejected_without_plaintext() {
    let len = (1 << 20) / *THINNING + (1 << 18) + 5;
    let case = Case::<12>::of_lengths(13, len);
    for eighth in thin(0..=8) {
        let mut forged = case.clone();
        flip_bit(&mut forged.ciphertext, eighth * (len - 1));
        on_threads(4, || assert_rejected(&forged, Backend::detect(), FORMS));
    }
}

fn openssl(arguments: &str) -> Child {
    let mut command = Command::new("openssl");
    command
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    command
        .spawn()
        .expect("this test needs the openssl program")
}

/// The big-integer reference would take minutes here, so OpenSSL gives the expected bytes.
#[test]
#[ignore = "needs 5 GiB of memory and the openssl program"]
fn past_4_gib_matches_openssl() {
    let len = usize::try_from((1u64 << 32) + (1 << 20) + 77).expect("a 64-bit target");
    let Case {
        key, nonce, aad, ..
    } = Case::<12>::of_lengths(16, 0);
    let cipher = ChaCha20Poly1305::new(&key);
    let mut text = vec![0; len];
    let tag = parallel::seal_in_place(&cipher, &nonce, &aad, &mut text).unwrap();

    let (hex_key, hex_nonce) = (hex::encode(key), hex::encode(nonce));
    let mut stream = openssl(&format!(
        "enc -chacha20 -bufsize 65536 -in /dev/zero -K {hex_key} -iv 01000000{hex_nonce}"
    ));
    let mut expected = vec![0; 1 << 20];
    for (i, chunk) in text.chunks(1 << 20).enumerate() {
        let expected = &mut expected[..chunk.len()];
        stream
            .stdout
            .as_mut()
            .unwrap()
            .read_exact(expected)
            .unwrap();
        assert_same(chunk, expected, format_args!("mebibyte {i}"));
    }
    stream.kill().unwrap();
    stream.wait().unwrap();

    let one_time_key = hex::encode(crate::reference::one_time_key(&key, &nonce));
    let mut mac = openssl(&format!(
        "mac -binary -macopt hexkey:{one_time_key} POLY1305"
    ));
    let padding = vec![0; len.wrapping_neg() % 16];
    for part in [
        &aad[..],
        &text,
        &padding,
        &16u64.to_le_bytes(),
        &(len as u64).to_le_bytes(),
    ] {
        mac.stdin.as_mut().unwrap().write_all(part).unwrap();
    }
    assert_eq!(mac.wait_with_output().unwrap().stdout, tag);

    assert_eq!(cipher.open_in_place(&nonce, &aad, &mut text, &tag), Ok(()));
    assert!(text.iter().all(|&byte| byte == 0));
    assert_eq!(cipher.seal_in_place(&nonce, &aad, &mut text), Ok(tag));
    assert_eq!(
        parallel::open_in_place(&cipher, &nonce, &aad, &mut text, &tag),
        Ok(())
    );
    assert!(text.iter().all(|&byte| byte == 0));
}
