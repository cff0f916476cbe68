//! RustCrypto's in/out buffer as the plain slices that `chasse` takes.

use cipher::InOutBuf;

pub(crate) enum Text<'input, 'output> {
    InPlace(&'output mut [u8]),
    Apart(&'input [u8], &'output mut [u8]),
}

impl<'input, 'output> From<InOutBuf<'input, 'output, u8>> for Text<'input, 'output> {
    #[inline]
    fn from(mut buffer: InOutBuf<'input, 'output, u8>) -> Self {
        let (input, _) = buffer.reborrow().into_raw();
        let output = buffer.into_out();
        if core::ptr::eq(input, output.as_ptr()) {
            return Self::InPlace(output);
        }
        // SAFETY: the two halves of an `InOutBuf` are equally long and either
        // identical or disjoint. These are disjoint, and the type then promises
        // that the input is initialised and stays unchanged for `'input`.
        #[allow(unsafe_code)]
        let input = unsafe { core::slice::from_raw_parts(input, output.len()) };
        Self::Apart(input, output)
    }
}
