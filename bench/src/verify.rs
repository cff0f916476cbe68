//! Checks a contestant against another library, through the very loops that are timed.

use anyhow::{Result, ensure};

use crate::cipher::Algorithm;
use crate::contestants::{self, Contestant};
use crate::driver::{Driver, Flow};
use crate::load::{Load, MIB};
use crate::race::{Work, seal_in_layers};
use crate::traffic::{self, Buffer, Message, Traffic};

/// Longer messages take no new path through any library, and slow ciphers would need minutes.
const LONGEST_CHECKED: usize = 4 * MIB + 1;

/// RFC 4503, appendix A.2: the first block for a zero key and IV, least significant byte first.
const RABBIT_FIRST_BLOCK: [u8; 16] = 0xC6A7275E_F85495D8_7CCD5D37_6705B7ED_u128.to_le_bytes();

pub struct Verifier {
    name: String,
    authenticates: bool,
    work: Work,
    witness_name: String,
    witness: Box<dyn Driver>,
    last_checked: Option<Load>,
}

impl Verifier {
    /// Fails if nothing independent is installed to compare with.
    pub fn new(contestant: &Contestant, work: Work) -> Result<Self, String> {
        // Only one library has Rabbit. It stands as its own witness once it matches the RFC.
        let witness = if contestant.algorithm == Algorithm::Rabbit && matches_rabbit_rfc(contestant)
        {
            contestant.clone()
        } else {
            contestants::witness(contestant)?
        };
        Ok(Self::against(contestant, &witness, work))
    }

    fn against(contestant: &Contestant, witness: &Contestant, work: Work) -> Self {
        Self {
            name: contestant.name.clone(),
            authenticates: contestant.algorithm.authenticates(),
            work,
            witness_name: witness.name.clone(),
            witness: (witness.build)(&traffic::keys(work.keys)),
            last_checked: None,
        }
    }

    /// Sealing must match the witness, opening must undo it, and a wrong tag must be refused.
    pub fn verify(&mut self, driver: &mut dyn Driver, load: Load) -> Result<()> {
        let load = load
            .size()
            .map_or(load, |size| Load::Size(size.min(LONGEST_CHECKED)));
        if self.last_checked.replace(load) == Some(load) {
            return Ok(());
        }
        let Self {
            name,
            witness_name,
            work,
            ..
        } = self;
        let mut traffic = Traffic::new(load, work.keys);
        let mut messages = Vec::new();
        traffic.fill(if load.longest() < MIB { 2 } else { 1 }, &mut messages);
        let plaintext = Buffer::new(traffic.buffer_len()).bytes().to_vec();

        let (mut expected, mut expected_messages) = (plaintext.clone(), messages.clone());
        seal_in_layers(
            &mut *self.witness,
            *work,
            &mut expected,
            &mut expected_messages,
        );
        let mut buffer = plaintext.clone();
        seal_in_layers(driver, *work, &mut buffer, &mut messages);
        let agrees = messages == expected_messages && same_texts(&messages, &buffer, &expected);
        ensure!(agrees, "{name} and {witness_name} disagree");

        let accepted = driver.open(work.flow, &mut buffer, &messages);
        let restored = accepted == messages.len() && same_texts(&messages, &buffer, &plaintext);
        ensure!(restored, "{name} doesn't open what it sealed");

        if self.authenticates {
            let first_rotation = &mut messages[..work.keys];
            first_rotation
                .iter_mut()
                .for_each(|message| message.tag[15] ^= 1);
            ensure!(
                driver.open(work.flow, &mut expected, first_rotation) == 0,
                "{name} accepts a wrong tag"
            );
        }
        Ok(())
    }
}

fn same_texts(messages: &[Message], a: &[u8], b: &[u8]) -> bool {
    messages
        .iter()
        .all(|message| a[message.range()] == b[message.range()])
}

fn matches_rabbit_rfc(contestant: &Contestant) -> bool {
    let (mut block, mut messages) = ([0; 16], Vec::new());
    Traffic::new(Load::Size(block.len()), 1).fill(1, &mut messages);
    (contestant.build)(&[[0; 32]]).seal(Flow::Independent, &mut block, &mut messages);
    block == RABBIT_FIRST_BLOCK
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cipher::{AAD, nonce};
    use crate::{driver, race::Operation};
    use chasse::{Backend, ChaCha20Poly1305};

    #[derive(Clone, Copy, PartialEq)]
    enum Fault {
        None,
        Ciphertext,
        Tag,
        Plaintext,
        Gullible,
    }

    fn verdict(fault: Fault) -> Result<(), String> {
        let build = driver::aead(
            ChaCha20Poly1305::new,
            move |cipher, number, text| {
                let mut tag = cipher.seal_in_place(&nonce(number), AAD, text).unwrap();
                text[99] ^= u8::from(fault == Fault::Ciphertext);
                tag[7] ^= u8::from(fault == Fault::Tag);
                tag
            },
            move |cipher, number, text, tag| {
                let is_genuine = cipher.open_in_place(&nonce(number), AAD, text, tag).is_ok();
                text[99] ^= u8::from(fault == Fault::Plaintext);
                is_genuine || fault == Fault::Gullible
            },
        );
        let contestant =
            contestants::ours(Algorithm::ChaCha20Poly1305, Backend::portable()).contestant()?;
        let mut verifier = Verifier::new(&contestant, Operation::Seal.into())?;
        verifier
            .verify(&mut *build(&traffic::keys(1)), Load::Size(100))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn each_kind_of_wrong_output_is_caught() {
        assert_eq!(verdict(Fault::None), Ok(()));
        assert_eq!(
            verdict(Fault::Ciphertext).unwrap_err(),
            "chasse and ring disagree"
        );
        assert_eq!(verdict(Fault::Tag).unwrap_err(), "chasse and ring disagree");
        assert_eq!(
            verdict(Fault::Plaintext).unwrap_err(),
            "chasse doesn't open what it sealed"
        );
        assert_eq!(
            verdict(Fault::Gullible).unwrap_err(),
            "chasse accepts a wrong tag"
        );
    }
}
