//! Legal AEAD sequences: many messages on one context, in either direction.

use chasse_libcrypto::{Cipher, CipherContext, Data, Direction};

use crate::choices::Choices;
use crate::pair::Pair;
use crate::{BUILT_IN, library};

pub fn run(choices: &mut Choices) {
    let mut pair = Pair::cipher(Cipher::ChaCha20Poly1305);
    let mut key = None;
    while choices.remain() {
        message(&mut pair, choices, &mut key);
    }
}

struct Message {
    iv: [u8; 16],
    aad: Vec<u8>,
    plaintext: Vec<u8>,
    ciphertext: Vec<u8>,
    tag: Vec<u8>,
}

impl Message {
    /// Sealed in one piece by a fresh built-in context.
    fn new(choices: &mut Choices, key: &[u8; 32]) -> Self {
        let aad = if choices.one_in(2) {
            choices.text()
        } else {
            choices.bytes(5)
        };
        let (iv, plaintext) = (choices.array(), choices.text());
        let mut ciphertext = plaintext.clone();
        let mut tag = vec![
            0;
            if choices.one_in(4) {
                1 + choices.below(16)
            } else {
                16
            }
        ];
        let mut sealer = CipherContext::new(library(), Cipher::ChaCha20Poly1305, BUILT_IN).unwrap();
        sealer
            .init(Direction::Encrypt, Some(key), Some(&iv))
            .unwrap();
        sealer.update(Data::Associated(&aad)).unwrap();
        sealer.update(Data::InPlace(&mut ciphertext)).unwrap();
        sealer.finish().unwrap();
        sealer.get_tag(&mut tag).unwrap();
        Self {
            iv,
            aad,
            plaintext,
            ciphertext,
            tag,
        }
    }
}

/// `current_key` is the key that both contexts hold, if any.
pub fn message(
    pair: &mut Pair<CipherContext>,
    choices: &mut Choices,
    current_key: &mut Option<[u8; 32]>,
) {
    let new_key = (current_key.is_none() || choices.one_in(3)).then(|| choices.array());
    *current_key = new_key.or(*current_key);
    let message = Message::new(choices, &current_key.unwrap());
    if choices.one_in(2) {
        open(pair, choices, new_key.as_ref(), message);
    } else {
        seal(pair, choices, new_key.as_ref(), &message);
    }
}

fn seal(
    pair: &mut Pair<CipherContext>,
    choices: &mut Choices,
    key: Option<&[u8; 32]>,
    message: &Message,
) {
    pair.start(choices, Direction::Encrypt, key, &message.iv);
    if choices.one_in(4) {
        pair.both(|context| {
            context
                .set_tag_len(message.tag.len())
                .map(|()| context.tag_len())
        })
        .unwrap();
        pair.both(|context| context.set_tag(&message.tag))
            .unwrap_err();
    }
    associate(pair, choices, &message.aad);
    assert_eq!(
        pair.process_in_pieces(choices, &message.plaintext),
        message.ciphertext
    );
    if choices.one_in(16) {
        // Abandoned: the next message must not notice.
        return;
    }
    pair.both(CipherContext::finish).unwrap();
    pair.interrupt(choices);
    let mut get_tag = |len| {
        pair.both(|context| {
            let mut tag = vec![0; len];
            context.get_tag(&mut tag).map(|()| tag)
        })
    };
    get_tag(choices.pick(&[0, 17, 64])).unwrap_err();
    assert_eq!(get_tag(message.tag.len()).unwrap(), message.tag);
}

fn open(
    pair: &mut Pair<CipherContext>,
    choices: &mut Choices,
    key: Option<&[u8; 32]>,
    mut message: Message,
) {
    let forged = choices.one_in(4);
    if forged {
        match choices.below(3) {
            1 if !message.aad.is_empty() => choices.flip_a_bit(&mut message.aad),
            2 if !message.ciphertext.is_empty() => choices.flip_a_bit(&mut message.ciphertext),
            _ => choices.flip_a_bit(&mut message.tag),
        }
    }
    let moment_for_tag = choices.below(4);
    let offer_tag = |pair: &mut Pair<CipherContext>, moment| {
        if moment == moment_for_tag {
            pair.both(|context| context.init(Direction::Decrypt, None, None))
                .unwrap();
            pair.both(|context| context.set_tag(&message.tag).map(|()| context.tag_len()))
                .unwrap();
        }
    };
    offer_tag(pair, 0);
    pair.start(choices, Direction::Decrypt, key, &message.iv);
    offer_tag(pair, 1);
    associate(pair, choices, &message.aad);
    offer_tag(pair, 2);
    let plaintext = pair.process_in_pieces(choices, &message.ciphertext);
    offer_tag(pair, 3);
    if choices.one_in(8) {
        pair.both(|context| context.set_tag(&[0; 17])).unwrap_err();
        pair.both(|context| context.set_tag_len(0)).unwrap_err();
        pair.both(|context| context.get_tag(&mut [0; 16]))
            .unwrap_err();
    }
    let accepted = pair.both(CipherContext::finish).is_ok();
    if forged {
        // A short tag can match by chance; then it is enough that both providers agree.
        assert!(!accepted || message.tag.len() < 8);
    } else {
        assert!(accepted);
        assert_eq!(plaintext, message.plaintext);
    }
}

fn associate(pair: &mut Pair<CipherContext>, choices: &mut Choices, aad: &[u8]) {
    if aad.is_empty() && choices.one_in(2) {
        pair.both(|context| context.update(Data::Null)).unwrap();
        return;
    }
    for piece in choices.pieces(aad.len()) {
        let call = choices.pick(&[CipherContext::update, CipherContext::cipher]);
        let piece = aad[piece].to_vec();
        pair.both(|context| call(context, Data::Associated(&piece)))
            .unwrap();
        pair.interrupt(choices);
    }
}
