//! One context from each provider, kept in step.

use std::fmt::Debug;

use chasse_libcrypto::{Cipher, CipherContext, Data, Direction, MacContext, Refused};

use crate::choices::Choices;
use crate::{BUILT_IN, OURS, library};

pub struct Pair<C> {
    pub ours: C,
    built_in: C,
}

impl<C> Pair<C> {
    /// Makes a call on both, and returns the outcome on which they agree.
    /// Ours must give a reason on the error stack where the built-in gives one.
    #[track_caller]
    pub fn both<T: PartialEq + Debug>(&mut self, mut call: impl FnMut(&mut C) -> T) -> T {
        let (expected, expected_errors) = (call(&mut self.built_in), library().take_errors());
        let (outcome, errors) = (call(&mut self.ours), library().take_errors());
        assert_eq!(
            outcome, expected,
            "ours (left) reported {errors:?}, the built-in {expected_errors:?}"
        );
        if let Some(expected) = expected_errors.first() {
            assert_eq!(
                errors.first().map(|entry| &entry.reason),
                Some(&expected.reason)
            );
        }
        outcome
    }
}

impl Pair<MacContext> {
    pub fn mac() -> Self {
        let [ours, built_in] =
            [OURS, BUILT_IN].map(|query| MacContext::new(library(), query).unwrap());
        assert_eq!(
            [ours.provider().name, built_in.provider().name],
            ["chasse", "default"]
        );
        Self { ours, built_in }
    }
}

impl Pair<CipherContext> {
    pub fn cipher(cipher: Cipher) -> Self {
        let [ours, built_in] =
            [OURS, BUILT_IN].map(|query| CipherContext::new(library(), cipher, query).unwrap());
        assert_eq!(
            [ours.provider().name, built_in.provider().name],
            ["chasse", "default"]
        );
        Self { ours, built_in }
    }

    /// Sets the IV, and the key if given: in one call or two, in either order.
    pub fn start(
        &mut self,
        choices: &mut Choices,
        direction: Direction,
        key: Option<&[u8; 32]>,
        iv: &[u8; 16],
    ) {
        let again = choices.pick(&[direction, Direction::Unchanged]);
        let calls = match choices.below(3) {
            0 => vec![(direction, key, Some(iv))],
            1 => vec![(direction, key, None), (again, None, Some(iv))],
            _ => vec![(direction, None, Some(iv)), (again, key, None)],
        };
        for (direction, key, iv) in calls {
            self.both(|context| context.init(direction, key, iv))
                .unwrap();
            self.interrupt(choices);
        }
    }

    /// Sometimes makes a call that must not disturb the message.
    pub fn interrupt(&mut self, choices: &mut Choices) {
        match choices.below(24) {
            1 => self
                .both(|context| context.copy().map(|copy| *context = copy))
                .unwrap(),
            2 => self.both(|context| context.copy().map(drop)).unwrap(),
            3 => _ = self.both(|context| context.shape()),
            4 => self.both(|context| context.set_padding(false)).unwrap(),
            5 => {
                let len = choices.pick(&[12, 16, 8, 13]);
                _ = self.both(|context| context.set_iv_len(len));
            }
            _ => {}
        }
    }

    /// One update, in place or apart, by either entry point. Returns its result and its output.
    pub fn process(
        &mut self,
        choices: &mut Choices,
        input: &[u8],
    ) -> (Result<usize, Refused>, Vec<u8>) {
        let call = choices.pick(&[CipherContext::update, CipherContext::cipher]);
        let in_place = choices.one_in(2);
        self.both(|context| {
            // Both are allocated to size, so that AddressSanitizer sees a stray byte.
            let (input, mut output) = (
                input.to_vec(),
                if in_place {
                    input.to_vec()
                } else {
                    vec![0x5a; input.len()]
                },
            );
            let data = if in_place {
                Data::InPlace(&mut output)
            } else {
                Data::Apart(&input, &mut output)
            };
            (call(context, data), output)
        })
    }

    /// `text` in pieces, with interruptions.
    pub fn process_in_pieces(&mut self, choices: &mut Choices, text: &[u8]) -> Vec<u8> {
        let mut output = Vec::new();
        for piece in choices.pieces(text.len()) {
            let (written, part) = self.process(choices, &text[piece.clone()]);
            assert_eq!(written, Ok(piece.len()));
            output.extend(part);
            self.interrupt(choices);
        }
        output
    }
}
