//! Legal ChaCha20 sequences, often across a carry or the wrap of the counter.

use chasse_libcrypto::{Cipher, CipherContext, Direction};

use crate::choices::Choices;
use crate::pair::Pair;

pub fn run(choices: &mut Choices) {
    let mut pair = Pair::cipher(Cipher::ChaCha20);
    let mut first = true;
    while choices.remain() {
        message(&mut pair, choices, first);
        first = false;
    }
}

pub fn message(pair: &mut Pair<CipherContext>, choices: &mut Choices, needs_key: bool) {
    let key = (needs_key || choices.one_in(3)).then(|| choices.array());
    let mut iv = choices.array::<16>();
    let full_counter_bytes = choices.pick(&[0, 4, 8]);
    iv[..full_counter_bytes].fill(0xff);
    iv[0] = iv[0].wrapping_sub(choices.below(34) as u8);
    let direction = choices.pick(&[Direction::Encrypt, Direction::Decrypt]);
    pair.start(choices, direction, key.as_ref(), &iv);
    let text = choices.text();
    pair.process_in_pieces(choices, &text);

    if choices.one_in(4) {
        // A new key alone keeps the counter. Whole blocks first: after a block that was used
        // in parts, OpenSSL 3.0 goes back to its start and later versions go on, as we do.
        pair.start(choices, direction, None, &iv);
        let (written, _) = pair.process(choices, &text[..text.len() / 64 * 64]);
        written.unwrap();
        let (key, text) = (choices.array(), choices.text());
        pair.both(|context| context.init(Direction::Unchanged, Some(&key), None))
            .unwrap();
        pair.process_in_pieces(choices, &text);
    }
    if choices.one_in(2) {
        pair.both(CipherContext::finish).unwrap();
    }
}
