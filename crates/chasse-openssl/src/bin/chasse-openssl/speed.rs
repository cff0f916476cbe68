//! The provider against the built-in ciphers on this host, taking turns.

use std::time::{Duration, Instant};

use anyhow::Result;
use chasse_libcrypto::{Cipher, Libcrypto, Refused};

use crate::records::{BUILT_IN, PREFERRED, RECORD_LENS, Records};
use crate::terminal::say;

const TURNS: usize = 41;
/// Long enough that a CPU which changes its clock for wide vectors has settled.
const TURN: Duration = Duration::from_millis(4);

type Operation = fn(&mut Records) -> Result<(), Refused>;

pub fn compare(library: Libcrypto) -> Result<()> {
    say!("")?;
    if cfg!(debug_assertions) {
        say!("This is a debug build: build with --release for figures that mean something.")?;
    }
    say!("Nanoseconds for a TLS 1.3 record through EVP (median of {TURNS} turns)")?;
    say!(
        "{:<12}{:>9}{:>10}{:>10}{:>13}",
        "Bytes",
        "chasse",
        "built-in",
        "speed-up",
        "AES-128-GCM"
    )?;
    for (name, operation) in [
        ("seal", Records::seal_two as Operation),
        ("open", Records::open_two),
    ] {
        for len in RECORD_LENS {
            let mut contenders = [
                Records::new(library, Cipher::ChaCha20Poly1305, PREFERRED, len)?,
                Records::new(library, Cipher::ChaCha20Poly1305, BUILT_IN, len)?,
                Records::new(library, Cipher::Aes128Gcm, BUILT_IN, len)?,
            ];
            let [ours, built_in, aes] = take_turns(&mut contenders, operation)?;
            say!(
                "{name}{len:>6}  {ours:>9.0}{built_in:>10.0}{:>9.2}x{aes:>13.0}",
                built_in / ours
            )?;
        }
    }
    Ok(())
}

fn take_turns<const N: usize>(
    contenders: &mut [Records; N],
    operation: Operation,
) -> Result<[f64; N]> {
    let mut times = [[0.0; TURNS]; N];
    for turn in 0..TURNS {
        for (records, times) in contenders.iter_mut().zip(&mut times) {
            times[turn] = nanoseconds_per_record(records, operation)?;
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[TURNS / 2]
    }))
}

fn nanoseconds_per_record(records: &mut Records, operation: Operation) -> Result<f64> {
    const PAIRS_PER_CLOCK_READING: u32 = 32;
    let (start, mut count) = (Instant::now(), 0);
    loop {
        for _ in 0..PAIRS_PER_CLOCK_READING {
            operation(records)?;
        }
        count += 2 * PAIRS_PER_CLOCK_READING;
        let elapsed = start.elapsed();
        if elapsed >= TURN {
            return Ok(elapsed.as_secs_f64() * 1e9 / f64::from(count));
        }
    }
}
