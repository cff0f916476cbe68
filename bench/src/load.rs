//! The message lengths of one table row: a single size, or a mix.

use std::str::FromStr;

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
const LARGEST: usize = 1 << 30;
const LONGEST_RANGE: usize = 4097;
const UNITS: [(&str, usize); 7] = [
    ("GiB", 1 << 30),
    ("GB", 1_000_000_000),
    ("MiB", MIB),
    ("MB", 1_000_000),
    ("KiB", KIB),
    ("KB", 1000),
    ("B", 1),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    Size(usize),
    /// The simple Internet mix: 40, 576 and 1500 bytes as 7 : 4 : 1.
    Imix,
    /// The sizes that a TLS connection's records grow through: 1369, 4229 and 16384 bytes as 4 : 2 : 1.
    TlsRecords,
    /// Every length from 1 to 1500 bytes, equally often.
    Random,
}

impl Load {
    pub fn sizes(sizes: impl IntoIterator<Item = usize>) -> Vec<Self> {
        sizes.into_iter().map(Self::Size).collect()
    }

    /// The fewest lengths that have the mix's proportions.
    pub fn lengths(self) -> Vec<usize> {
        match self {
            Self::Size(size) => vec![size],
            Self::Imix => [vec![40; 7], vec![576; 4], vec![1500]].concat(),
            Self::TlsRecords => [vec![1369; 4], vec![4229; 2], vec![16384]].concat(),
            Self::Random => (1..=1500).collect(),
        }
    }

    pub fn longest(self) -> usize {
        self.lengths().into_iter().max().unwrap_or(0)
    }

    pub fn mean(self) -> f32 {
        let lengths = self.lengths();
        lengths.iter().sum::<usize>() as f32 / lengths.len() as f32
    }

    pub fn size(self) -> Option<usize> {
        match self {
            Self::Size(size) => Some(size),
            _ => None,
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Imix => "IMIX".into(),
            Self::TlsRecords => "TLS mix".into(),
            Self::Random => "Random".into(),
            Self::Size(size) => {
                let is_exact = |&(_, unit): &(_, usize)| size >= unit && size % unit == 0;
                let (name, unit) = UNITS.into_iter().find(is_exact).unwrap_or(("B", 1));
                format!("{} {name}", size / unit)
            }
        }
    }
}

/// One item of `--sizes`: a size, an inclusive range of them, or the name of a mix.
#[derive(Clone, Debug)]
pub struct Loads(pub Vec<Load>);

impl FromStr for Loads {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match &*text.to_lowercase() {
            "imix" => return Ok(Self(vec![Load::Imix])),
            "tls" => return Ok(Self(vec![Load::TlsRecords])),
            "random" => return Ok(Self(vec![Load::Random])),
            _ => {}
        }
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let (first, last) = (parse_size(first)?, parse_size(last)?);
        if first > last || last - first >= LONGEST_RANGE {
            return Err(format!(
                "a range runs upwards and holds at most {LONGEST_RANGE} sizes"
            ));
        }
        Ok(Self(Load::sizes(first..=last)))
    }
}

fn parse_size(text: &str) -> Result<usize, String> {
    const FORMS: &str = "write a size like 1420 or 16KiB, a range like 0..64, imix, tls or random";
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &text[..text.len() - suffix.len()];
    let suffix = if suffix.is_empty() { "B" } else { suffix };
    let unit = UNITS.iter().find(|it| it.0.eq_ignore_ascii_case(suffix));
    let (_, unit) = unit.filter(|_| !digits.is_empty()).ok_or(FORMS)?;
    let size = digits.parse().unwrap_or(usize::MAX).saturating_mul(*unit);
    ((size <= LARGEST).then_some(size)).ok_or("the largest size is 1GiB".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_ranges_and_mixes_parse() {
        let parse = |text: &str| text.parse::<Loads>().unwrap().0;
        assert_eq!(parse("16kib"), [Load::Size(16384)]);
        assert_eq!(parse("1GB"), [Load::Size(1_000_000_000)]);
        assert_eq!(parse("0..2"), Load::sizes([0, 1, 2]));
        assert_eq!(parse("IMIX"), [Load::Imix]);
    }

    #[test]
    fn nonsense_and_excess_are_refused() {
        for text in ",KiB,-1,1.5MB,2GiB,9..3,0..4097,99999999999999999999,1é".split(',') {
            assert!(text.parse::<Loads>().is_err(), "{text}");
        }
    }

    #[test]
    fn labels_use_the_largest_exact_unit() {
        let labels = [0, 1420, 16384, 10_000, MIB].map(|size| Load::Size(size).label());
        assert_eq!(labels, ["0 B", "1420 B", "16 KiB", "10 KB", "1 MiB"]);
    }
}
