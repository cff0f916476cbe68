//! Leaks that a method must find before its silence about the library means anything.

use super::operations::{Operation, Shape, mac_of};
use chasse::ChaCha20Poly1305;
use std::hint::black_box;
use subtle::ConstantTimeEq;

pub fn faults() -> [Operation; 3] {
    let shape = Shape {
        aad: 0,
        text: 600,
        packets: 0,
    };
    // These leak the library's output, which shows that secrecy is followed through its kernels.
    let branch = Operation::new("branch on a tag", shape, |secrets, backend| {
        let cipher = ChaCha20Poly1305::with_backend(&secrets.key, backend);
        let tag = cipher
            .seal_in_place(&[0; 12], &[], &mut secrets.text)
            .unwrap();
        for byte in tag {
            if byte & 1 == 1 {
                black_box(byte);
            }
        }
    });
    let lookup = Operation::new("table look-up", shape, |secrets, backend| {
        let index = mac_of(secrets, backend).finish()[0];
        black_box(black_box(&[0u8; 256])[usize::from(index)]);
    });
    let early_exit = Operation::new("comparison that stops early", shape, |secrets, backend| {
        let computed = mac_of(secrets, backend).finish();
        black_box(
            computed
                .iter()
                .zip(&secrets.tag)
                .all(|(a, b)| a.ct_eq(b).into()),
        );
    });
    let early_exit = early_exit.verifying(1, |secrets, backend| {
        secrets.tag = mac_of(secrets, backend).finish();
        secrets.tag[1 + usize::from(secrets.key[0]) % 14] ^= 1;
    });
    [branch, lookup, early_exit]
}
