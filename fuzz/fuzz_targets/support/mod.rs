//! The checks of the core's test suite, and the decoding of a fuzzer's bytes into their cases.
#![allow(dead_code, reason = "each target uses a part")]

#[path = "../../../crates/chasse/tests/suite/support/bytes.rs"]
pub mod bytes;
#[path = "../../../crates/chasse/tests/suite/support/case.rs"]
pub mod case;
#[path = "../../../crates/chasse/tests/suite/support/forgery.rs"]
pub mod forgery;
#[path = "../../../crates/chasse/tests/suite/support/form.rs"]
pub mod form;
#[path = "../../../crates/chasse/tests/suite/reference.rs"]
pub mod reference;
#[path = "../../../crates/chasse/tests/suite/support/sequence.rs"]
pub mod sequence;
#[path = "../../../crates/chasse/tests/suite/support/slots.rs"]
pub mod slots;
#[path = "../../../crates/chasse/tests/suite/support/stream.rs"]
pub mod stream;

use case::Case;
use libfuzzer_sys::arbitrary::{Result, Unstructured};

/// Up to `longest`, with each order of magnitude about as likely as the next.
pub fn length(input: &mut Unstructured, longest: usize) -> Result<usize> {
    Ok(input.int_in_range(0..=longest)? >> input.int_in_range(0..=7)?)
}

/// A repeated pattern, so that a short input can reach the bulk loops with extreme blocks.
pub fn text(input: &mut Unstructured, longest: usize) -> Result<Vec<u8>> {
    let len = length(input, longest)?;
    let mut pattern = vec![0; input.int_in_range(1..=67)?];
    input.fill_buffer(&mut pattern)?;
    let mut text = pattern.repeat(len.div_ceil(pattern.len()));
    text.truncate(len);
    Ok(text)
}

/// The input chooses the ciphertext, because that is what Poly1305 sees.
pub fn case<const N: usize>(
    input: &mut Unstructured,
    longest_aad: usize,
    longest_text: usize,
) -> Result<Case<N>> {
    let (ciphertext, aad) = (text(input, longest_text)?, text(input, longest_aad)?);
    let (key, nonce) = input.arbitrary()?;
    Ok(Case::from_ciphertext(key, nonce, &aad, &ciphertext))
}
