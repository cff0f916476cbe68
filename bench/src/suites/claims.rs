//! Published results beside ours. Every verdict is computed, by the test that its row states.

use crate::results::{Sheet, figure};

/// What a figure must be for a claim to hold, and its unit.
#[derive(Clone, Copy)]
pub enum Test {
    AtLeast(f32, &'static str),
    AtMost(f32, &'static str),
}

/// The first contestant of a ratio is the faster.
pub const FASTER: Test = Test::AtLeast(1.0, "×");

/// The claim, what was published, what was measured, and the test.
pub type Claim<'a> = (&'a str, &'a str, Option<f32>, Test);

/// Takes each source with its claims. A claim that the run didn't measure gets no row.
pub fn sheet(sources: &[(&str, &[Claim])]) -> Sheet {
    let header = "Source,Claim,Published,Measured,Test,Verdict".split(',');
    let mut sheet = Sheet::new("claims", "Published claims, measured again", header);
    for &(source, claims) in sources {
        for &(claim, published, measured, test) in claims {
            let Some(measured) = measured else { continue };
            let (holds, test, unit) = match test {
                Test::AtLeast(bound, unit) => (measured >= bound, format!("≥ {bound}"), unit),
                Test::AtMost(bound, unit) => (measured <= bound, format!("≤ {bound}"), unit),
            };
            let verdict = if holds { "holds" } else { "no longer holds" };
            sheet.push(
                source,
                [claim, published, &(figure(measured) + unit), &test, verdict],
            );
        }
    }
    sheet
}

#[test]
fn the_verdict_follows_the_measurement() {
    let tests = [Test::AtLeast(2.0, ""), Test::AtMost(2.0, "")];
    let claims = tests.map(|test| [Some(1.0), None, Some(3.0)].map(|it| ("", "", it, test)));
    let rows = sheet(&[("Someone", claims.as_flattened())]).rows;
    let holds: Vec<_> = rows.iter().map(|row| row[5] == "holds").collect();
    assert_eq!(holds, [false, true, true, false]);
}
