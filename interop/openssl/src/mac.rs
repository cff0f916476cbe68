//! Legal Poly1305 sequences.

use chasse_libcrypto::MacContext;

use crate::choices::Choices;
use crate::pair::Pair;

pub fn run(choices: &mut Choices) {
    let mut pair = Pair::mac();
    while choices.remain() {
        message(&mut pair, choices);
    }
}

pub fn message(pair: &mut Pair<MacContext>, choices: &mut Choices) {
    let (key, text) = (choices.bytes(32), choices.text());
    if choices.one_in(8) {
        let wrong_len = choices.pick(&[16, 31, 33]);
        pair.both(|context| context.init(Some(&vec![0; wrong_len])))
            .unwrap_err();
    }
    if choices.one_in(2) {
        pair.both(|context| context.set_key(&key)).unwrap();
        pair.both(|context| context.init(None)).unwrap();
    } else {
        pair.both(|context| context.init(Some(&key))).unwrap();
    }
    for piece in choices.pieces(text.len()) {
        let piece = text[piece].to_vec();
        pair.both(|context| context.update(&piece)).unwrap();
        match choices.below(12) {
            1 => pair
                .both(|context| context.copy().map(|copy| *context = copy))
                .unwrap(),
            2 => assert_eq!(pair.both(|context| context.tag_len()), 16),
            3 if !piece.is_empty() => _ = pair.both(|context| context.init(None)).unwrap_err(),
            4 => {
                _ = pair
                    .both(|context| context.finish(&mut [0; 15]))
                    .unwrap_err()
            }
            _ => {}
        }
    }
    let room = choices.pick(&[16, 64]);
    let (written, _) = pair.both(|context| {
        let mut tag = vec![0; room];
        (context.finish(&mut tag), tag)
    });
    assert_eq!(written, Ok(16));
}
