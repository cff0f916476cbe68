//! One message on several threads gives the standard ciphertext and tag.

use crate::support::case::Case;
use crate::support::forgery::assert_rejected;
use crate::support::form::Form;
use crate::support::sweep::{THINNING, thin};
use crate::support::{flip_bit, for_each_nonce_len};
use chasse::Backend;

for_each_nonce_len!(any_number_of_threads);

const FORMS: [Form; 2] = [Form::ParallelInPlace, Form::ParallelInto];

fn on_threads(count: usize, work: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new()
        .num_threads(count)
        .build()
        .unwrap()
        .install(work);
}

fn any_number_of_threads<const N: usize>() {
    // The first one survives thinning, so it is long enough to be shared out.
    let lengths = [
        (1 << 19) + 77,
        (1 << 16) - 1,
        1 << 17,
        (1 << 18) + 1,
        1 << 20,
        (3 << 20) - 15,
    ];
    // The 2013 construction doesn't pad, so the AAD's length shifts every block of the MAC.
    for (len, aad_len) in thin(lengths.into_iter().zip([13, 0, 8, 1, 23, 1000])) {
        let case = Case::<N>::of_lengths(aad_len, len);
        for threads in thin([3, 1, 2, 8]) {
            on_threads(threads, || {
                for backend in Backend::available().step_by(*THINNING) {
                    case.check_forms(&case.cipher(backend), FORMS);
                }
            });
        }
    }
}

#[test]
fn a_forgery_in_any_share_is_rejected_without_plaintext() {
    let len = (1 << 20) / *THINNING + (1 << 18) + 5;
    let case = Case::<12>::of_lengths(13, len);
    for eighth in thin(0..=8) {
        let mut forged = case.clone();
        flip_bit(&mut forged.ciphertext, eighth * (len - 1));
        on_threads(4, || assert_rejected(&forged, Backend::detect(), FORMS));
    }
}

/// Runs itself again, in a process whose threads ask for more stack than there is address space.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn one_thread_does_it_all_if_no_other_can_start() {
    const VARIABLE: &str = "RUST_MIN_STACK";
    const TOO_MUCH: &str = "1000000000000000000";
    if std::env::var(VARIABLE).as_deref() == Ok(TOO_MUCH) {
        assert!(std::thread::Builder::new().spawn(|| {}).is_err());
        let case = Case::<12>::of_lengths(13, (1 << 19) + 77);
        return case.check_forms(&case.cipher(Backend::detect()), FORMS);
    }
    if *THINNING > 1 {
        return crate::support::sweep::announce(
            "skipping the process without threads, as emulators can't start one",
        );
    }
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["one_thread_does_it_all", "--test-threads=1"])
        .env(VARIABLE, TOO_MUCH)
        .output();
    let report = String::from_utf8(child.unwrap().stdout).unwrap();
    assert!(report.contains(" 1 passed"), "{report}");
}
