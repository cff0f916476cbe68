//! The two statistics of a set of timings, with bootstrap intervals.

use serde::{Deserialize, Serialize};

const RESAMPLES: usize = 400;

/// A figure and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f32,
    /// The recorded results leave the interval out.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub low: f32,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub high: f32,
}

fn is_zero(bound: &f32) -> bool {
    *bound == 0.0
}

impl Estimate {
    pub fn parts(self) -> [f32; 3] {
        [self.value, self.low, self.high]
    }

    /// Converts to another unit, which may be a reciprocal one.
    pub fn map(self, convert: impl Fn(f32) -> f32) -> Self {
        let [value, a, b] = self.parts().map(convert);
        let (low, high) = (a.min(b), a.max(b));
        Self { value, low, high }
    }

    fn from_resamples(value: f32, mut resamples: Vec<f32>) -> Self {
        resamples.sort_unstable_by(f32::total_cmp);
        let tail = resamples.len() / 40;
        let (low, high) = (resamples[tail], resamples[resamples.len() - 1 - tail]);
        Self { value, low, high }
    }
}

/// One contestant's time for a message, and how many times faster than the fastest peer it is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Figures {
    pub ns: Estimate,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ratio: Option<Estimate>,
}

#[derive(Clone, Copy, Debug)]
pub enum Statistic {
    /// The mean of the fastest tenth: the time on a core that nothing disturbs.
    FastestTenth,
    Median,
}

impl Statistic {
    pub const BOTH: [Self; 2] = [Self::FastestTenth, Self::Median];

    pub fn name(self) -> &'static str {
        match self {
            Self::FastestTenth => "fastest tenth",
            Self::Median => "median",
        }
    }

    pub fn of(self, samples: &[f32]) -> f32 {
        let (mut samples, count) = (samples.to_vec(), samples.len());
        let ranks = match self {
            Self::FastestTenth => 0..count.div_ceil(10),
            Self::Median => (count - 1) / 2..count / 2 + 1,
        };
        // Positive floats are ordered as their bits are, which sort faster.
        samples.sort_unstable_by_key(|sample| sample.to_bits());
        samples[ranks.clone()].iter().sum::<f32>() / ranks.len() as f32
    }

    /// Summarises `series[contestant][round]`. Whole rounds are resampled, so that drift
    /// which hit every contestant alike doesn't widen the ratios' intervals.
    pub fn compare(self, series: &[&[f32]], is_peer: &[bool]) -> Vec<Figures> {
        let rounds = series.first().map_or(0, |samples| samples.len());
        let evaluate = |drawn: Vec<usize>| {
            let of = |it: &&[f32]| self.of(&drawn.iter().map(|&i| it[i]).collect::<Vec<_>>());
            let times: Vec<_> = series.iter().map(of).collect();
            let peers = times.iter().zip(is_peer).filter(|(_, is_peer)| **is_peer);
            (peers.map(|(time, _)| *time).reduce(f32::min), times)
        };
        let (fastest_peer, times) = evaluate((0..rounds).collect());
        let mut random = fastrand::Rng::with_seed(0);
        let resample = |_| evaluate((0..rounds).map(|_| random.usize(..rounds)).collect());
        let resamples: Vec<_> = (0..RESAMPLES).map(resample).collect();

        let figures = |(index, &time): (usize, &f32)| {
            let times = resamples.iter().map(|(_, times)| times[index]);
            let ratios = resamples.iter().filter_map(|it| Some(it.0? / it.1[index]));
            let ns = Estimate::from_resamples(time, times.collect());
            let ratio =
                fastest_peer.map(|it| Estimate::from_resamples(it / time, ratios.collect()));
            Figures { ns, ratio }
        };
        times.iter().enumerate().map(figures).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statistics_of_known_samples() {
        let descending: Vec<f32> = (1..=20u8).rev().map(f32::from).collect();
        assert_eq!(Statistic::FastestTenth.of(&descending), 1.5);
        assert_eq!(Statistic::Median.of(&descending), 10.5);
        assert_eq!(Statistic::FastestTenth.of(&[9.0, 2.0, 4.0]), 2.0);
        assert_eq!(Statistic::Median.of(&[9.0, 2.0, 4.0]), 4.0);
    }

    #[test]
    fn shared_drift_widens_the_times_but_not_the_ratio() {
        let ours: Vec<f32> = (100..200u8).map(f32::from).collect();
        let times = |factor: f32| ours.iter().map(|time| time * factor).collect::<Vec<_>>();
        let series = [&ours[..], &times(2.0), &times(4.0), &times(0.5)];
        let figures = Statistic::Median.compare(&series, &[false, true, true, false]);

        let ns = figures[0].ns;
        // The median of 100 uniform values has a standard error of a twentieth of their range.
        assert!(
            (136.0..143.0).contains(&ns.low) && (156.0..163.0).contains(&ns.high),
            "{ns:?}"
        );
        let ratio = figures[0].ratio.unwrap();
        assert_eq!(ratio.parts(), [2.0; 3]);
        let without_a_peer = Statistic::Median.compare(&series, &[false; 4]);
        assert!(without_a_peer[0].ratio.is_none());
    }
}
