//! Lets jobs take turns in short slices, so that drift in the machine's speed hits all alike.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Something to time. Any `FnMut()` is a job.
pub trait Job {
    /// Untimed work that precedes each `run` of as many calls.
    fn prepare(&mut self, _calls: usize) {}
    fn run(&mut self, calls: usize);
}

impl<F: FnMut()> Job for F {
    fn run(&mut self, calls: usize) {
        (0..calls).for_each(|_| self());
    }
}

#[derive(Clone, Copy)]
pub struct Pace {
    pub slice: Duration,
    pub rounds: usize,
    /// A row whose calls are long stops after this much time, or after `FEWEST_ROUNDS`.
    pub row_budget: Duration,
}

const FEWEST_ROUNDS: usize = 2;
/// The first turns find out how many calls fill a slice.
const SETTLING_ROUNDS: usize = 2;
/// Calls longer than this warm the caches and predictors by themselves.
const WARM_UP_BELOW_NS: f32 = 1e6;

pub struct Timings {
    /// Nanoseconds per call, by row, job and round.
    pub calls: Vec<Vec<Vec<f32>>>,
    /// Nanoseconds per core cycle, sampled between the turns.
    pub cycles: Vec<f32>,
}

/// Each round visits every row, so a burst of noise can't cover all the samples of one.
pub fn take_turns(
    rows: &mut [Vec<Box<dyn Job>>],
    pace: Pace,
    mut progress: impl FnMut(f32),
) -> Timings {
    let mut calls: Vec<_> = rows
        .iter()
        .map(|jobs| vec![Vec::new(); jobs.len()])
        .collect();
    let mut spent = vec![Duration::ZERO; rows.len()];
    let mut cycles = Vec::new();
    let mut random = fastrand::Rng::with_seed(0);

    let rounds = pace.rounds + SETTLING_ROUNDS;
    for round in 0..rounds {
        progress(round as f32 / rounds as f32);
        for ((jobs, samples), spent) in rows.iter_mut().zip(&mut calls).zip(&mut spent) {
            if round >= FEWEST_ROUNDS && *spent > pace.row_budget {
                continue;
            }
            let began = Instant::now();
            let mut order: Vec<_> = (0..jobs.len()).collect();
            random.shuffle(&mut order);
            for index in order {
                let sample = turn(&mut *jobs[index], &samples[index], pace.slice);
                samples[index].push(sample);
            }
            *spent += began.elapsed();
            // At once, while the clock is still what these jobs' vector code has made it.
            cycles.extend(cycle_ns());
        }
    }

    for samples in calls.iter_mut().flatten() {
        let spare = samples.len().saturating_sub(FEWEST_ROUNDS);
        samples.drain(..spare.min(SETTLING_ROUNDS));
    }
    Timings { calls, cycles }
}

fn turn(job: &mut dyn Job, earlier: &[f32], slice: Duration) -> f32 {
    let fastest = earlier.iter().copied().fold(f32::INFINITY, f32::min);
    let calls = ((slice.as_nanos() as f32 / fastest.max(1.0)).ceil() as usize).max(1);
    if fastest < WARM_UP_BELOW_NS {
        job.prepare(calls.div_ceil(4));
        job.run(calls.div_ceil(4));
    }
    job.prepare(calls);
    let began = Instant::now();
    job.run(calls);
    began.elapsed().as_nanos() as f32 / calls as f32
}

/// Virtual machines rarely expose a cycle counter, and the time-stamp counter ignores turbo.
/// So time a chain of dependent multiplications, which take three cycles each on x86-64.
fn cycle_ns() -> Option<f32> {
    const MULTIPLICATIONS: u32 = 10_000;
    if !cfg!(target_arch = "x86_64") || cfg!(debug_assertions) {
        return None;
    }
    let began = Instant::now();
    black_box((0..MULTIPLICATIONS).fold(black_box(3u64), |x, _| x.wrapping_mul(x)));
    Some(began.elapsed().as_nanos() as f32 / (3 * MULTIPLICATIONS) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{cell::RefCell, rc::Rc};

    struct Logged(usize, Rc<RefCell<Vec<usize>>>);

    impl Job for Logged {
        fn run(&mut self, _: usize) {
            self.1.borrow_mut().push(self.0);
        }
    }

    fn run(row_budget: Duration) -> (Vec<usize>, Timings) {
        let log = Rc::new(RefCell::new(Vec::new()));
        let job = |id| Box::new(Logged(id, log.clone())) as Box<dyn Job>;
        let pace = Pace {
            slice: Duration::from_micros(1),
            rounds: 10,
            row_budget,
        };
        let timings = take_turns(&mut [vec![job(0), job(1)], vec![job(2)]], pace, |_| {});
        (log.take(), timings)
    }

    #[test]
    fn every_round_gives_each_job_one_turn() {
        let (mut log, timings) = run(Duration::MAX);
        log.dedup();
        assert_eq!(log.len(), 3 * (10 + SETTLING_ROUNDS));
        assert!(
            log.chunks(3)
                .all(|round| round == [0, 1, 2] || round == [1, 0, 2])
        );
        assert!(
            timings
                .calls
                .iter()
                .flatten()
                .all(|samples| samples.len() == 10)
        );
    }

    #[test]
    fn a_row_over_its_budget_keeps_the_fewest_rounds() {
        let (_, timings) = run(Duration::ZERO);
        assert!(
            timings
                .calls
                .iter()
                .flatten()
                .all(|samples| samples.len() == FEWEST_ROUNDS)
        );
    }
}
