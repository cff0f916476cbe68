//! Published results beside ours. Every verdict is computed, by the test that its row states.

use crate::output::figure;
use crate::results::Sheet;

/// What a figure must be for a claim to hold.
#[derive(Clone, Copy)]
pub enum Test {
    AtLeast(f32),
    AtMost(f32),
}

pub struct Claims {
    pub sheet: Sheet,
    /// Whose claims come next.
    pub source: &'static str,
}

impl Claims {
    pub fn by(source: &'static str) -> Self {
        let header = [
            "Source",
            "Claim",
            "Published",
            "Measured",
            "Test",
            "Verdict",
        ];
        Self {
            sheet: Sheet::new("claims", "Published claims, measured again", header),
            source,
        }
    }

    /// A claim that the run didn't measure gets no row.
    pub fn add(
        &mut self,
        claim: &str,
        published: &str,
        measured: Option<f32>,
        unit: &str,
        test: Test,
    ) {
        let Some(measured) = measured else { return };
        let (holds, test) = match test {
            Test::AtLeast(bound) => (measured >= bound, format!("≥ {bound}")),
            Test::AtMost(bound) => (measured <= bound, format!("≤ {bound}")),
        };
        let verdict = if holds { "holds" } else { "no longer holds" };
        self.sheet.push([
            self.source,
            claim,
            published,
            &format!("{}{unit}", figure(measured)),
            &test,
            verdict,
        ]);
    }
}

#[test]
fn the_verdict_follows_the_measurement() {
    let mut claims = Claims::by("Someone");
    for test in [Test::AtLeast(2.0), Test::AtMost(2.0)] {
        for measured in [Some(1.0), None, Some(3.0)] {
            claims.add("", "", measured, "", test);
        }
    }
    let verdicts: Vec<_> = claims.sheet.rows.iter().map(|row| &row[5]).collect();
    assert_eq!(
        verdicts,
        ["no longer holds", "holds", "holds", "no longer holds"]
    );
}
