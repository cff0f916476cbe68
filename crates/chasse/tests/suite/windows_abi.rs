//! Windows expects xmm6 to xmm15 to survive a call, unlike every other system.
#![allow(
    unsafe_code,
    reason = "this calls through the C ABI with chosen registers"
)]

use crate::support::case::Case;
use crate::support::form::Form;
use crate::support::sweep::PATH_LENGTHS;
use chasse::batch::{self, Packet};
use chasse::hazmat::ChaCha20;
use chasse::quic::HeaderKey;
use chasse::{Backend, Poly1305};
use std::arch::{asm, naked_asm};
use std::hint::black_box;

type Work<'a> = &'a mut dyn FnMut();

/// The numbers of the callee-saved vector registers that `callee(work)` changes.
fn clobbered_by(callee: extern "C" fn(&mut Work), mut work: Work) -> Vec<usize> {
    let before: [u128; 16] = std::array::from_fn(|i| u128::MAX / 251 * i as u128);
    let mut registers = before;
    // SAFETY: the block calls a C function with its argument in rcx and 32 bytes of shadow space on
    // an aligned stack, declares what it changes, and touches only `registers`, through r12, which
    // the callee preserves.
    unsafe {
        asm!(
            ".irp i, 6,7,8,9,10,11,12,13,14,15",
            r"movdqu xmm\i, [r12 + 16 * \i]",
            ".endr",
            "sub rsp, 32",
            "call rax",
            "add rsp, 32",
            ".irp i, 6,7,8,9,10,11,12,13,14,15",
            r"movdqu [r12 + 16 * \i], xmm\i",
            ".endr",
            in("rax") callee,
            in("rcx") &raw mut work,
            in("r12") &raw mut registers,
            // This covers every vector register, xmm6 to xmm15 included.
            clobber_abi("C"),
        );
    }
    (6..16).filter(|&i| registers[i] != before[i]).collect()
}

extern "C" fn run(work: &mut Work) {
    work();
}

#[test]
fn xmm6_to_xmm15_survive_every_operation() {
    for len in PATH_LENGTHS {
        let case = Case::<12>::of_lengths(len / 2, len);
        let (mut output, mut buffers) = (vec![0; len], [(); 17].map(|()| case.unsealed()));
        for backend in Backend::available() {
            let check = |name: &str, work: Work| {
                assert_eq!(clobbered_by(run, work), [0; 0], "{name}, {backend}, {case}")
            };
            let cipher = case.cipher(backend);
            for form in Form::DIRECT {
                check("seal", &mut || {
                    assert!(
                        form.seal(case.call(&cipher, &case.plaintext, &mut output))
                            .is_ok()
                    )
                });
                check("open", &mut || {
                    form.open(case.call(&cipher, &case.ciphertext, &mut output), &case.tag)
                        .unwrap()
                });
            }
            let mut packets = buffers
                .each_mut()
                .map(|buffer| Packet::new(&cipher, &case.nonce, &case.aad, buffer));
            check("batch seal", &mut || batch::seal(&mut packets).unwrap());
            let mut packets = buffers
                .each_mut()
                .map(|buffer| Packet::new(&cipher, &case.nonce, &case.aad, buffer));
            check("batch open", &mut || {
                assert_eq!(batch::open(&mut packets).accepted, 17)
            });
            let mut stream = ChaCha20::with_backend(&case.key, &case.nonce, backend);
            check("stream", &mut || {
                stream.apply_keystream(&mut output).unwrap()
            });
            let mut mac = Poly1305::with_backend(&case.key, backend);
            check("MAC", &mut || mac.update(&case.ciphertext));
            let key = HeaderKey::with_backend(&case.key, backend);
            check("masks", &mut || {
                batch::header_masks(&[(&key, &case.tag); 17], black_box(&mut [[0; 5]; 17])).unwrap()
            });
        }
    }
}

#[test]
fn a_planted_clobber_is_caught() {
    // SAFETY: it breaks the ABI only in xmm9, which its one caller declares clobbered.
    #[unsafe(naked)]
    extern "C" fn clobber(_: &mut Work) {
        naked_asm!("pxor xmm9, xmm9", "ret");
    }
    assert_eq!(clobbered_by(clobber, &mut || {}), [9]);
}
