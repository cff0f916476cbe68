//! Times rivals in short turns, so that a change in the machine's speed hits them all alike.

use std::time::{Duration, Instant};

const ROUNDS: usize = 101;
const TURN: Duration = Duration::from_millis(3);

/// The seconds that one step spent sealing, and then opening.
pub type Lap = [f64; 2];

/// One step of a rival: it seals some data and opens it again.
pub type Step = Box<dyn FnMut() -> Lap>;

/// A rival's mean lap in each round.
pub struct Laps(Vec<Lap>);

impl Laps {
    /// The median, over the rounds, of the `part` of a lap.
    pub fn seconds(&self, part: impl Fn(Lap) -> f64) -> f64 {
        median(self.0.iter().map(|&lap| part(lap)))
    }

    /// The median, over the rounds, of this rival's time divided by `other`'s.
    pub fn time_relative_to(&self, other: &Self, part: impl Fn(Lap) -> f64) -> f64 {
        median((self.0.iter().zip(&other.0)).map(|(&ours, &theirs)| part(ours) / part(theirs)))
    }
}

/// Times each rival once a round, starting each round with the next one.
pub fn take_turns<const N: usize>(mut rivals: [Step; N]) -> [Laps; N] {
    let mut laps = [const { Laps(Vec::new()) }; N];
    for round in 0..ROUNDS {
        for place in 0..N {
            let rival = (round + place) % N;
            laps[rival].0.push(turn(&mut rivals[rival]));
        }
    }
    laps
}

/// The seconds that `work` takes.
pub fn time(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

fn turn(step: &mut Step) -> Lap {
    // The start is not counted: the caches and the clock rate are still the last rival's.
    mean_lap(step, TURN / 3);
    mean_lap(step, TURN)
}

fn mean_lap(step: &mut Step, duration: Duration) -> Lap {
    let start = Instant::now();
    let (mut sealing, mut opening, mut steps) = (0.0, 0.0, 0.0);
    loop {
        let lap = step();
        sealing += lap[0];
        opening += lap[1];
        steps += 1.0;
        if start.elapsed() >= duration {
            return [sealing / steps, opening / steps];
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
