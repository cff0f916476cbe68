//! Interval arithmetic over the assembly's own text: for every key, block and entering sum, no
//! carry is dropped, no single-word product overflows, and the sum leaves within its bound.

extern crate std;

use std::collections::BTreeMap;
use std::format;
use std::string::{String, ToString};
use std::vec::Vec;

use crate::leaf::mac::{MacKey, Sum};

const PARTS: [&str; 4] = [step_part!(0), step_part!(1), step_part!(2), step_part!(3)];
const WORD: u128 = u64::MAX as u128;

/// The most that each operand can hold, and the carry flag.
struct Bounds<'a> {
    most: BTreeMap<&'a str, u128>,
    carry: u128,
}

impl<'a> Bounds<'a> {
    fn entering(top: u64) -> Self {
        let key = MacKey::new(&[0xff; 32]);
        let most = [
            ("rdx", u64::MAX),
            ("{h1}", u64::MAX),
            ("{h2}", top),
            ("[{block} + {offset}]", u64::MAX),
            ("[{block} + {offset} + 8]", u64::MAX),
            ("[{key}]", key.r0),
            ("[{key} + 8]", key.r1),
            ("[{key} + 16]", key.s1),
        ];
        Self {
            most: most.map(|(name, most)| (name, most.into())).into(),
            carry: 0,
        }
    }

    fn of(&self, operand: &str) -> u128 {
        let known = self.most.get(operand).copied().or(operand.parse().ok());
        known.unwrap_or_else(|| panic!("{operand} is read before it is written"))
    }

    fn run(&mut self, line: &'a str) -> Result<(), &'static str> {
        let (name, operands) = line.split_once(' ').unwrap();
        let operands = Vec::from_iter(operands.split(", "));
        if self.carry > 0 && !matches!(name, "adc" | "mov" | "mulx" | "lea") {
            return Err("a carry is dropped");
        }
        let (target, most) = match (name, &operands[..]) {
            ("add" | "adc", &[a, b]) => {
                let sum = self.of(a) + self.of(b) + self.carry;
                self.carry = sum >> 64;
                (a, sum.min(WORD))
            }
            ("mulx", &[high, low, b]) => {
                let product = self.of("rdx") * self.of(b);
                self.most.insert(low, product.min(WORD));
                (high, product >> 64)
            }
            ("imul", &[a, b]) => (a, self.of(a) * self.of(b)),
            ("mov", &[a, b]) => (a, self.of(b)),
            ("and", &["{h2:e}", mask]) => ("{h2}", self.of(mask)),
            ("shr", &[a, bits]) => (a, self.of(a) >> self.of(bits)),
            ("lea", &[a, address]) => {
                let terms = address.trim_matches(['[', ']']).split(" + ");
                let term = |term: &str| term.split('*').map(|x| self.of(x)).product::<u128>();
                (a, terms.map(term).sum())
            }
            _ => panic!("no rule for `{line}`"),
        };
        self.most.insert(target, most);
        (most <= WORD).then_some(()).ok_or("a word overflows")
    }
}

/// The most that the leaving sum's top can be.
fn leaving_top(parts: &[impl AsRef<str>], entering_top: u64) -> Result<u128, String> {
    let mut bounds = Bounds::entering(entering_top);
    for part in parts {
        for line in part.as_ref().lines().map(str::trim) {
            bounds.run(line).map_err(|why| format!("{why}: {line}"))?;
        }
        if bounds.carry > 0 {
            return Err("a carry is dropped at the end of a part".to_string());
        }
    }
    Ok(bounds.of("{h2}"))
}

#[test]
fn the_assembly_keeps_its_bounds() {
    assert!(leaving_top(&PARTS, Sum::MAX_TOP).unwrap() <= Sum::MAX_TOP.into());
}

#[test]
fn a_planted_loss_of_any_carry_is_caught() {
    let whole = PARTS.join("\n");
    let places = Vec::from_iter(whole.match_indices("adc"));
    assert!(!places.is_empty());
    for (at, _) in places {
        let faulty = format!("{}add{}", &whole[..at], &whole[at + 3..]);
        let error = leaving_top(&[faulty], Sum::MAX_TOP).unwrap_err();
        assert!(error.starts_with("a carry is dropped"), "{error}");
    }
}

#[test]
fn a_planted_excess_in_the_entering_sum_is_caught() {
    assert!(leaving_top(&PARTS, 4 * Sum::MAX_TOP).is_err());
}
