//! `chasse inspect`.

use chasse_age::{Decryptor, Sizes};

use crate::args::Inspect;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::{output, terminal};

pub fn run(args: &Inspect) -> Result<()> {
    let mut input = Input::open(&args.input)?;
    input.is_age_file = true;
    let (name, len) = (input.name().to_owned(), input.len());
    let fail = |error| Error::about(&name, error);
    let file = Decryptor::new(input).map_err(fail)?;
    // The types are printable ASCII, which Rust and JSON quote alike.
    let types: Vec<_> = file
        .header()
        .stanza_types()
        .map(|kind| format!("{kind:?}"))
        .collect();
    let post_quantum = file
        .header()
        .is_post_quantum()
        .map_or("unknown", |is| if is { "yes" } else { "no" });
    let is_armored = file.is_armored();
    let Sizes {
        header,
        armor,
        overhead,
        payload,
    } = file.sizes(len).map_err(fail)?;
    let report = if args.json {
        let types = types.join(",\n        ");
        format!(
            r#"{{
    "version": "age-encryption.org/v1",
    "postquantum": "{post_quantum}",
    "armor": {is_armored},
    "stanza_types": [
        {types}
    ],
    "sizes": {{
        "header": {header},
        "armor": {armor},
        "overhead": {overhead},
        "min_payload": {payload},
        "max_payload": {payload},
        "min_padding": 0,
        "max_padding": 0
    }}
}}
"#
        )
    } else {
        let (name, types) = (terminal::escape(&name), types.join(", "));
        let form = if is_armored { "armored" } else { "binary" };
        format!(
            "{name}: age-encryption.org/v1, {form}, not authenticated
Stanzas:       {types}
Post-quantum:  {post_quantum}
Header:        {header} bytes
Armor:         {armor} bytes
Nonce, tags:   {overhead} bytes
Plaintext:     {payload} bytes
"
        )
    };
    output::print(report.as_bytes())
}
