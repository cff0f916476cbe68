//! Checks a contestant against another library, through the very loops that are timed.

use anyhow::{Result, ensure};

use crate::cipher::Algorithm;
use crate::contestants::{self, Entry};
use crate::driver::{Builder, Flow, Work};
use crate::load::{Load, MIB};
use crate::traffic::{Buffer, Message, Pattern, Traffic};

/// Longer messages take no new path through any library, and slow ciphers would need minutes.
const LONGEST_CHECKED: usize = 4 * MIB + 1;

/// RFC 4503, appendix A.2: the first block for a zero key and IV, least significant byte first.
const RABBIT_FIRST_BLOCK: [u8; 16] = 0xC6A7275E_F85495D8_7CCD5D37_6705B7ED_u128.to_le_bytes();

/// An entry whose library is there, with another library to check it against.
pub struct Contestant {
    pub entry: Entry,
    pub version: String,
    pub build: Builder,
    witness: (&'static str, Builder),
}

impl Contestant {
    /// Fails if the library is missing, or anything independent to compare it with.
    pub fn new(entry: Entry) -> Result<Self, String> {
        let (version, build) = entry.offer.clone()?;
        // Only one library has Rabbit. It stands as its own witness once it matches the RFC.
        let witness = if entry.algorithm == Algorithm::Rabbit && matches_rabbit_rfc(&build) {
            (entry.library, build.clone())
        } else {
            contestants::witness(&entry)?
        };
        Ok(Self {
            entry,
            version,
            build,
            witness,
        })
    }

    /// Sealing must match the witness, opening must undo it, and a wrong tag must be refused.
    pub fn verify(&self, work: Work, load: Load) -> Result<()> {
        let load = (load.size()).map_or(load, |size| Load::Size(size.min(LONGEST_CHECKED)));
        // Where the text lies changes no output, and a sender's numbers must rise.
        let pattern = match work.pattern {
            Pattern::OutOfCache | Pattern::Lossy => Pattern::InTurn(1),
            pattern => pattern,
        };
        let (name, keys) = (&self.entry.name, pattern.keys());
        let (mut driver, mut witness) = ((self.build)(&keys), (self.witness.1)(&keys));
        let (mut traffic, mut messages) = (Traffic::new(load, pattern), Vec::new());
        traffic.fill(if load.longest() < MIB { 2 } else { 1 }, &mut messages);
        let plaintext = Buffer::new(traffic.buffer_len()).bytes().to_vec();

        let (mut expected, mut expected_messages) = (plaintext.clone(), messages.clone());
        witness.seal(work.flow, &mut expected, &mut expected_messages);
        let mut buffer = plaintext.clone();
        driver.seal(work.flow, &mut buffer, &mut messages);
        let agrees = messages == expected_messages && same_texts(&messages, &buffer, &expected);
        ensure!(agrees, "{name} and {} disagree", self.witness.0);

        buffer.copy_from_slice(&plaintext);
        work.seal_in_layers(&mut *witness, &mut buffer, &mut messages);
        let mut sealed = buffer.clone();
        let accepted = driver.open(work.flow, &mut buffer, &messages);
        let restored = accepted == messages.len() && same_texts(&messages, &buffer, &plaintext);
        ensure!(restored, "{name} doesn't open what it sealed");

        if self.entry.algorithm.authenticates() {
            let forged = &mut messages[..pattern.abreast()];
            forged.iter_mut().for_each(|message| message.tag[15] ^= 1);
            let accepted = driver.open(work.flow, &mut sealed, forged);
            ensure!(accepted == 0, "{name} accepts a wrong tag");
        }
        Ok(())
    }
}

fn same_texts(messages: &[Message], a: &[u8], b: &[u8]) -> bool {
    messages.iter().all(|m| a[m.range()] == b[m.range()])
}

fn matches_rabbit_rfc(build: &Builder) -> bool {
    let (mut block, mut messages) = ([0; 16], Vec::new());
    Traffic::new(Load::Size(block.len()), Pattern::InTurn(1)).fill(1, &mut messages);
    build(&[[0; 32]]).seal(Flow::Independent, &mut block, &mut messages);
    block == RABBIT_FIRST_BLOCK
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cipher::{AAD, nonce};
    use crate::driver::{self, SEAL};
    use chasse::ChaCha20Poly1305;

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
        let contestant = Contestant::new(Entry::chasse(Algorithm::ChaCha20Poly1305, build))?;
        (contestant.verify(SEAL, Load::Size(100))).map_err(|error| error.to_string())
    }

    #[test]
    fn each_kind_of_wrong_output_is_caught() {
        assert_eq!(verdict(Fault::None), Ok(()));
        for (fault, complaint) in [
            (Fault::Ciphertext, "chasse and ring disagree"),
            (Fault::Tag, "chasse and ring disagree"),
            (Fault::Plaintext, "chasse doesn't open what it sealed"),
            (Fault::Gullible, "chasse accepts a wrong tag"),
        ] {
            assert_eq!(verdict(fault).unwrap_err(), complaint);
        }
    }
}
