//! Calls in any order, on our context alone: the built-in answers illegal ones with stale
//! bytes or a crash, differently in each version. Ours must explain each refusal, never
//! panic, and agree with the built-in again from the next key on.

use chasse_libcrypto::{Cipher, CipherContext, Data, Direction, MacContext, Refused};

use crate::choices::Choices;
use crate::pair::Pair;
use crate::{aead, library, mac, stream};

pub fn run(choices: &mut Choices) {
    let mut aead = Pair::cipher(Cipher::ChaCha20Poly1305);
    let mut stream = Pair::cipher(Cipher::ChaCha20);
    let mut mac = Pair::mac();
    while choices.remain() {
        let target = choices.below(4);
        for _ in 0..choices.below(32) {
            match target {
                0 | 1 => cipher_call(&mut aead.ours, choices),
                2 => cipher_call(&mut stream.ours, choices),
                _ => mac_call(&mut mac.ours, choices),
            }
        }
        match target {
            0 | 1 => aead::message(&mut aead, choices, &mut None),
            2 => stream::message(&mut stream, choices, true),
            _ => mac::message(&mut mac, choices),
        }
    }
}

fn cipher_call(context: &mut CipherContext, choices: &mut Choices) {
    let mut buffer = choices.text();
    let mut short = buffer[..buffer.len().min(choices.below(20))].to_vec();
    let update = choices.pick(&[CipherContext::update, CipherContext::cipher]);
    // A forgery is refused without an entry on the stack, and these calls may meet one.
    let (verifying, plain) = (
        |outcome| judge(outcome, true),
        |outcome| judge(outcome, false),
    );
    match choices.below(16) {
        0..=2 => {
            let direction =
                choices.pick(&[Direction::Encrypt, Direction::Decrypt, Direction::Unchanged]);
            let key = choices.one_in(2).then(|| choices.array());
            let iv = choices.one_in(2).then(|| choices.array());
            plain(context.init(direction, key.as_ref(), iv.as_ref()));
        }
        3 => plain(update(context, Data::Associated(&buffer)).map(drop)),
        4 => verifying(update(context, Data::InPlace(&mut buffer)).map(drop)),
        5 => verifying(update(context, Data::Apart(&buffer.clone(), &mut buffer)).map(drop)),
        6 => {
            let shift = short.len() as isize * choices.pick(&[1, -1]);
            verifying(update(context, Data::Shifted(&mut buffer, shift)).map(drop));
        }
        7 => verifying(update(context, Data::Null).map(drop)),
        8 | 9 => verifying(context.finish().map(drop)),
        10 => plain(context.set_tag(&short)),
        11 => plain(context.get_tag(&mut short)),
        12 => plain(context.set_tag_len(short.len())),
        13 => plain(context.set_fixed_iv(&short)),
        14 => {
            let announced = buffer.len().saturating_sub(choices.pick(&[0, 16])) as u16;
            let header = [&choices.array::<11>()[..], &announced.to_be_bytes()].concat();
            // Bare ChaCha20 leaves the header unanswered, which libcrypto takes for a refusal.
            verifying(context.set_tls_header(&header).map(drop));
            if choices.one_in(2) {
                verifying(update(context, Data::InPlace(&mut buffer)).map(drop));
            }
        }
        _ => *context = context.copy().unwrap(),
    }
}

fn mac_call(context: &mut MacContext, choices: &mut Choices) {
    let len = choices.pick(&[32, 32, 0, 15, 16, 33]);
    let mut bytes = choices.bytes(len);
    let outcome = match choices.below(6) {
        0 => context.init(None),
        1 => context.init(Some(&bytes)),
        2 => context.set_key(&bytes),
        3 => context.update(&choices.text()),
        4 => context.finish(&mut bytes).map(drop),
        _ => context.copy().map(|copy| *context = copy),
    };
    judge(outcome, false);
}

#[track_caller]
fn judge(outcome: Result<(), Refused>, may_be_silent: bool) {
    let errors = library().take_errors();
    assert!(
        !errors
            .iter()
            .any(|entry| entry.detail.contains("internal error")),
        "{errors:?}"
    );
    match outcome {
        Ok(()) => assert!(errors.is_empty(), "a success left {errors:?}"),
        Err(Refused) => assert!(
            may_be_silent || !errors.is_empty(),
            "a refusal without a reason"
        ),
    }
}
