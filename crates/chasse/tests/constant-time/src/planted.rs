//! Leaks that a method must find before its silence about the library means anything.
//! They leak the library's output, which shows that secrecy is followed through its kernels.

use super::operations::{Operation, Shape, mac_of};
use chasse::ChaCha20Poly1305;
use std::hint::black_box;
use subtle::ConstantTimeEq;

const SHAPE: Shape = Shape {
    aad: 0,
    text: 600,
    packets: 0,
};

pub fn branch() -> Operation {
    Operation::new("branch on a tag", SHAPE, |secrets, backend| {
        let cipher = ChaCha20Poly1305::with_backend(&secrets.key, backend);
        let tag = cipher
            .seal_in_place(&[0; 12], &[], &mut secrets.text)
            .unwrap();
        for byte in tag {
            if byte & 1 == 1 {
                black_box(byte);
            }
        }
    })
}

pub fn look_up() -> Operation {
    Operation::new("table look-up", SHAPE, |secrets, backend| {
        let index = mac_of(secrets, backend).finish()[0];
        black_box(black_box(&[0u8; 256])[usize::from(index)]);
    })
}

pub fn early_exit() -> Operation {
    let compare = Operation::new("comparison that stops early", SHAPE, |secrets, backend| {
        let computed = mac_of(secrets, backend).finish();
        black_box(
            computed
                .iter()
                .zip(&secrets.tag)
                .all(|(a, b)| a.ct_eq(b).into()),
        );
    });
    compare.verifying(1, |secrets, backend| {
        secrets.tag = mac_of(secrets, backend).finish();
        secrets.tag[1 + usize::from(secrets.key[0]) % 14] ^= 1;
    })
}
