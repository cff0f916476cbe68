//! The age format's test kit, from the folder `age-testkit` in `$CHASSE_VECTORS`.

use std::path::Path;
use std::{env, fs};

use sha2::{Digest, Sha256};

use crate::support::{Sandbox, exit};

#[test]
#[ignore = "needs CHASSE_VECTORS"]
fn every_file_has_its_expected_outcome() {
    let vectors = env::var_os("CHASSE_VECTORS").expect("CHASSE_VECTORS names the vectors' folder");
    let entries = fs::read_dir(Path::new(&vectors).join("age-testkit")).unwrap();
    let paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(paths.len() >= 143, "the kit is incomplete");
    let failures = paths.iter().filter_map(|path| {
        let problem = check(&fs::read(path).unwrap()).err()?;
        Some(format!("{}: {problem}\n", path.display()))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
}

fn check(case: &[u8]) -> Result<(), String> {
    let split = case.windows(2).position(|bytes| bytes == b"\n\n").unwrap();
    let (fields, file) = (str::from_utf8(&case[..split]).unwrap(), &case[split + 2..]);
    let values = |name: &str| -> Vec<&str> {
        let lines = fields.lines();
        lines
            .filter_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
            .collect()
    };
    let file = match values("compressed")[..] {
        [] => file.to_vec(),
        _ => miniz_oxide::inflate::decompress_to_vec_zlib(file).unwrap(),
    };

    let sandbox = Sandbox::new();
    sandbox.write("file", &file);
    let mut keys = String::from("-i key");
    if let identities @ [_, ..] = &values("identity")[..] {
        sandbox.write("key", identities.join("\n"));
    }
    if let Some(passphrase) = values("passphrase").first() {
        sandbox.write("phrase", passphrase);
        keys += " --passphrase-file phrase";
    }

    let expected = values("expect")[0];
    let (code, causes): (_, &[&str]) = match expected {
        "success" => (0, &[""]),
        "no match" => (exit::NO_MATCH, &["none of the keys", "does not open"]),
        "HMAC failure" => (exit::DAMAGED, &["MAC check"]),
        "header failure" => (exit::DAMAGED, &["header", "is empty", "cut short", "CRLF"]),
        "payload failure" => (exit::DAMAGED, &["chunk", "cut short"]),
        "armor failure" => (exit::DAMAGED, &["armor"]),
        other => panic!("unknown expectation {other}"),
    };
    let outcomes = [
        sandbox.run(&format!("decrypt {keys} file")),
        sandbox.pipe(&format!("decrypt {keys}"), &file),
        sandbox.run(&format!("decrypt {keys} file -o out")),
        sandbox.run(&format!("verify {keys} file")),
    ];
    for outcome in &outcomes {
        let cause = outcome.stderr.lines().next().unwrap_or_default();
        // A header that should not parse must not be left for the MAC to catch.
        let is_named = causes.iter().any(|words| cause.contains(words))
            && cause.contains("MAC check") == (expected == "HMAC failure");
        if outcome.status.code() != Some(code) || !is_named {
            return Err(format!(
                "expected {expected}, got {}: {cause}",
                outcome.status
            ));
        }
    }
    // The kit gives the hash of all that may be released, even before a failure.
    let digest = |bytes: &[u8]| hex::encode(Sha256::digest(bytes));
    let released = values("payload")
        .first()
        .map_or(digest(b""), ToString::to_string);
    if outcomes[..2]
        .iter()
        .any(|outcome| digest(&outcome.stdout) != released)
    {
        return Err("standard output differs".into());
    }
    let written = fs::read(sandbox.path("out"))
        .ok()
        .map(|bytes| digest(&bytes));
    if written != (code == 0).then_some(released) {
        return Err("the output file differs".into());
    }
    Ok(())
}
