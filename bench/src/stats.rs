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
    /// Converts to another unit, which may be a reciprocal one.
    pub fn map(self, convert: impl Fn(f32) -> f32) -> Self {
        let (a, b) = (convert(self.low), convert(self.high));
        Self {
            value: convert(self.value),
            low: a.min(b),
            high: a.max(b),
        }
    }

    fn from_resamples(value: f32, mut resamples: Vec<f32>) -> Self {
        resamples.sort_unstable_by(f32::total_cmp);
        let tail = resamples.len() / 40;
        Self {
            value,
            low: resamples[tail],
            high: resamples[resamples.len() - 1 - tail],
        }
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
        Ranked::new(samples).statistic(self, &vec![1; samples.len()])
    }

    /// Summarises `series[contestant][round]`. Whole rounds are resampled, so that drift
    /// which hit every contestant alike doesn't widen the ratios' intervals.
    pub fn compare(self, series: &[&[f32]], is_peer: &[bool]) -> Vec<Figures> {
        let rounds = series.first().map_or(0, |samples| samples.len());
        let ranked: Vec<_> = series.iter().map(|samples| Ranked::new(samples)).collect();
        let evaluate = |draws: &[usize]| {
            let times: Vec<f32> = ranked.iter().map(|r| r.statistic(self, draws)).collect();
            let peers = times.iter().zip(is_peer).filter(|(_, is_peer)| **is_peer);
            let fastest_peer = peers.map(|(time, _)| *time).reduce(f32::min);
            (times, fastest_peer)
        };

        let (times, fastest_peer) = evaluate(&vec![1; rounds]);
        let mut random = fastrand::Rng::with_seed(0);
        let resamples: Vec<_> = (0..RESAMPLES)
            .map(|_| {
                let mut draws = vec![0; rounds];
                (0..rounds).for_each(|_| draws[random.usize(..rounds)] += 1);
                evaluate(&draws)
            })
            .collect();

        let figures = |(index, &time): (usize, &f32)| {
            let times = resamples.iter().map(|(times, _)| times[index]);
            let ratios = resamples
                .iter()
                .filter_map(|(times, peer)| Some((*peer)? / times[index]));
            Figures {
                ns: Estimate::from_resamples(time, times.collect()),
                ratio: fastest_peer
                    .map(|peer| Estimate::from_resamples(peer / time, ratios.collect())),
            }
        };
        times.iter().enumerate().map(figures).collect()
    }
}

/// (round, time) from fastest to slowest. Sorted once, as resampling only changes the weights.
struct Ranked(Vec<(usize, f32)>);

impl Ranked {
    fn new(samples: &[f32]) -> Self {
        let mut ranked: Vec<_> = samples.iter().copied().enumerate().collect();
        ranked.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
        Self(ranked)
    }

    /// The statistic of the sample in which round `i` occurs `draws[i]` times.
    fn statistic(&self, statistic: Statistic, draws: &[usize]) -> f32 {
        let count = self.0.len();
        let ranks = match statistic {
            Statistic::FastestTenth => 0..count.div_ceil(10),
            Statistic::Median => (count - 1) / 2..count / 2 + 1,
        };
        let (mut rank, mut sum) = (0, 0.0);
        for &(round, time) in &self.0 {
            let next = (rank + draws[round]).min(ranks.end);
            sum += time * next.saturating_sub(rank.max(ranks.start)) as f32;
            rank = next;
            if rank == ranks.end {
                break;
            }
        }
        sum / ranks.len() as f32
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
        assert_eq!([ratio.low, ratio.value, ratio.high], [2.0; 3]);
        let without_a_peer = Statistic::Median.compare(&series, &[false; 4]);
        assert!(without_a_peer[0].ratio.is_none());
    }
}
