//! The syntax of `--range`.

use std::ops::Range;

pub fn parse(text: &str) -> Result<Range<u64>, String> {
    let range = if let Some((start, end)) = text.split_once("..") {
        let bound = |text: &str, open| {
            if text.is_empty() {
                Ok(open)
            } else {
                size(text)
            }
        };
        bound(start, 0)?..bound(end, u64::MAX)?
    } else if let Some((start, length)) = text.split_once('+') {
        let start = size(start)?;
        start..start.saturating_add(size(length)?)
    } else {
        return Err("write START..END, START.., ..END or START+LENGTH".into());
    };
    if range.end < range.start {
        return Err("it ends before it starts".into());
    }
    Ok(range)
}

fn size(text: &str) -> Result<u64, String> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let (number, unit) = text.split_at(digits);
    let shift = match unit.to_ascii_lowercase().as_str() {
        _ if number.is_empty() => return Err(format!("'{text}' is not a number of bytes")),
        "" => 0,
        "k" | "kib" => 10,
        "m" | "mib" => 20,
        "g" | "gib" => 30,
        "t" | "tib" => 40,
        _ => return Err(format!("'{unit}' is not a unit: use K, M, G or T")),
    };
    let bytes = number.parse::<u64>().ok();
    bytes
        .and_then(|number| number.checked_mul(1 << shift))
        .ok_or_else(|| format!("'{text}' is too large"))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_form_is_read() {
        assert_eq!(parse("5..9"), Ok(5..9));
        assert_eq!(parse("1K.."), Ok(1024..u64::MAX));
        assert_eq!(parse("..2MiB"), Ok(0..2 << 20));
        assert_eq!(parse("1t+3G"), Ok(1 << 40..(1 << 40) + (3 << 30)));
    }

    #[test]
    fn ambiguous_and_impossible_forms_are_refused() {
        for text in [
            "",
            "5",
            "5-9",
            "9..5",
            "1MB..",
            "1.5G..",
            "+5",
            "5+",
            "1..=2",
            "99999999T..",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
