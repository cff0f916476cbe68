//! TLS 1.2 and DTLS: one key and IV, then a header and a single update for each record.

use chasse_libcrypto::{Cipher, CipherContext, Direction};

use crate::choices::Choices;
use crate::pair::Pair;

const TAG_LEN: usize = 16;

pub fn run(choices: &mut Choices) {
    let (key, iv) = (choices.array(), choices.array::<16>());
    let [mut sealer, mut opener] = [Direction::Encrypt, Direction::Decrypt].map(|direction| {
        let mut pair = Pair::cipher(Cipher::ChaCha20Poly1305);
        if choices.one_in(4) {
            pair.start(choices, direction, Some(&key), &[0; 16]);
            pair.both(|context| context.set_fixed_iv(&iv[..4]))
                .unwrap_err();
            pair.both(|context| context.set_fixed_iv(&iv[..12]))
                .unwrap();
        } else {
            pair.start(choices, direction, Some(&key), &iv);
        }
        pair
    });
    while choices.remain() {
        let (prefix, plaintext) = (choices.array(), choices.text());
        announce(&mut sealer, choices, &prefix, plaintext.len());
        let (written, record) = sealer.process(choices, &[&plaintext[..], &[0; TAG_LEN]].concat());
        assert_eq!(written, Ok(record.len()));

        // DTLS drops a bad record and carries on with the same context.
        if choices.one_in(3) {
            open_damaged(&mut opener, choices, &prefix, record.clone());
        }
        announce(&mut opener, choices, &prefix, record.len());
        let (written, output) = opener.process(choices, &record);
        assert_eq!(output[..written.unwrap()], plaintext);
    }
}

fn open_damaged(
    opener: &mut Pair<CipherContext>,
    choices: &mut Choices,
    prefix: &[u8; 11],
    mut record: Vec<u8>,
) {
    match choices.below(4) {
        0 => {
            let short = header(prefix, choices.below(TAG_LEN));
            opener
                .both(|context| context.set_tls_header(&short))
                .unwrap_err();
        }
        1 => {
            _ = opener
                .both(|context| context.set_tls_header(prefix))
                .unwrap_err()
        }
        2 => {
            announce(opener, choices, prefix, record.len() + 1);
            opener.process(choices, &record).0.unwrap_err();
        }
        _ => {
            choices.flip_a_bit(&mut record);
            announce(opener, choices, prefix, record.len());
            let (verdict, output) = opener.process(choices, &record);
            verdict.unwrap_err();
            assert!(
                output[..record.len() - TAG_LEN]
                    .iter()
                    .all(|&byte| byte == 0)
            );
        }
    }
}

fn announce(pair: &mut Pair<CipherContext>, choices: &mut Choices, prefix: &[u8; 11], len: usize) {
    assert_eq!(
        pair.both(|context| context.set_tls_header(&header(prefix, len))),
        Ok(TAG_LEN)
    );
    pair.interrupt(choices);
}

/// `prefix` is the sequence number, type and version.
fn header(prefix: &[u8; 11], len: usize) -> Vec<u8> {
    [&prefix[..], &(len as u16).to_be_bytes()].concat()
}
