//! The method of dudect (Reparaz, Balasch and Verbauwhede, 2017): time an operation on fixed and on
//! random secrets, in random order, and compare the two distributions with Welch's t-test.

use super::operations::Operation;
use chasse::Backend;
use std::hint::black_box;
use std::time::Instant;

const SAMPLES: usize = 100_000;
/// Secrets are made this many at a time, so that making one doesn't disturb its own timing.
const ROUND: usize = 200;
/// Where dudect calls a leak probable.
const THRESHOLD: f64 = 10.0;
/// Interruptions make a long tail that would drown a small difference, so the test is repeated on
/// each of these shares of the fastest samples.
const PERCENTILES: [usize; 6] = [25, 50, 75, 90, 99, 100];

struct Sample {
    is_random: bool,
    nanoseconds: f64,
}

fn measure(operation: &Operation, backend: Backend) -> Vec<Sample> {
    let mut samples = Vec::with_capacity(SAMPLES);
    while samples.len() < SAMPLES {
        let mut round = [(); ROUND].map(|()| {
            let is_random = fastrand::bool();
            let fill = |field: &mut [u8]| {
                // Both classes write memory in the same way, to leave the caches alike.
                fastrand::fill(field);
                let mask = black_box(u8::from(is_random).wrapping_neg());
                field.iter_mut().for_each(|byte| *byte &= mask);
            };
            (is_random, operation.secrets(backend, fill))
        });
        for (is_random, secrets) in &mut round {
            let start = Instant::now();
            (operation.run)(black_box(secrets), backend);
            samples.push(Sample {
                nanoseconds: start.elapsed().as_nanos() as f64,
                is_random: *is_random,
            });
        }
    }
    samples
}

/// One class's mean, and the variance of that mean.
fn estimate(samples: &[Sample], is_random: bool) -> (f64, f64) {
    let class = samples.iter().filter(|s| s.is_random == is_random);
    let times = class.map(|sample| sample.nanoseconds);
    let count = times.clone().count() as f64;
    let mean = times.clone().sum::<f64>() / count;
    let squares: f64 = times.map(|time| (time - mean).powi(2)).sum();
    (mean, squares / (count - 1.0) / count)
}

pub fn check(operation: &Operation, backend: Backend) -> Result<(), String> {
    let mut samples = measure(operation, backend);
    samples.sort_by(|a, b| a.nanoseconds.total_cmp(&b.nanoseconds));
    let tests = PERCENTILES.map(|percent| {
        let kept = &samples[..samples.len() * percent / 100];
        let [fixed, random] = [false, true].map(|is_random| estimate(kept, is_random));
        (fixed.0 - random.0).abs() / (fixed.1 + random.1).sqrt()
    });
    // A share that is all of one class or all one tick of the clock gives NaN, which `max` skips.
    let t = tests.into_iter().fold(f64::NAN, f64::max);
    if t < THRESHOLD {
        println!("{backend}, {}: |t| = {t:.1}", operation.name);
        Ok(())
    } else {
        Err(format!("|t| = {t:.1}"))
    }
}
