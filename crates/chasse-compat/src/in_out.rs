//! RustCrypto's in/out buffer as `chasse`'s.

use chasse::Text;
use cipher::InOutBuf;

#[inline]
#[allow(unsafe_code)]
pub(crate) fn text<'a>(buffer: InOutBuf<'a, 'a, u8>) -> Text<'a> {
    let len = buffer.len();
    let (input, output) = buffer.into_raw();
    // SAFETY: the two halves of an `InOutBuf` are borrowed for `'a`, equally long, and either
    // identical or disjoint.
    unsafe { Text::from_raw(input, output, len) }
}
