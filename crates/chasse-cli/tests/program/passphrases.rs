//! Passphrases from files. Those typed at a prompt are in `unix::terminal`.

use crate::support::{Sandbox, exit, utf16};

/// `text` under `passphrase`, at a work factor that keeps the tests quick.
pub fn protect(passphrase: &str, text: &[u8]) -> Vec<u8> {
    let mut recipient = age::scrypt::Recipient::new(passphrase.into());
    recipient.set_work_factor(4);
    age::encrypt(&recipient, text).unwrap()
}

#[test]
fn the_work_factor_is_18_on_every_machine() {
    let sandbox = Sandbox::new();
    sandbox.write("phrase", "open sesame\n");
    let file = sandbox
        .pipe("encrypt -p --passphrase-file phrase", b"text")
        .succeeds();
    let header = String::from_utf8_lossy(&file);
    let stanza = header.lines().nth(1).unwrap();
    assert!(
        stanza.starts_with("-> scrypt ") && stanza.ends_with(" 18"),
        "{stanza}"
    );
    sandbox
        .pipe("decrypt --passphrase-file phrase", &file)
        .prints(b"text");
}

#[test]
fn a_passphrase_file_loses_its_line_ending_and_keeps_its_spaces() {
    let sandbox = Sandbox::new();
    sandbox.write("file", protect("sésame #1 ", b"text"));
    let decrypt = |saved: &[u8]| sandbox.pipe("decrypt --passphrase-file - file", saved);
    for saved in ["sésame #1 ", "sésame #1 \n", "\u{feff}sésame #1 \r\n\r\n"] {
        decrypt(saved.as_bytes()).prints(b"text");
    }
    decrypt(&utf16("\u{feff}sésame #1 \r\n", u16::to_le_bytes)).prints(b"text");
    decrypt("sésame #1\n".as_bytes()).fails(exit::NO_MATCH, "the passphrase does not open file");
    decrypt(b"s\xe9same #1 ").fails(exit::BAD_KEY, "is not UTF-8");
    decrypt(b"\r\n").fails(exit::BAD_KEY, "is empty");
    decrypt(b"one\ntwo\n").fails(exit::BAD_KEY, "has more than one line");
}

#[test]
fn a_protected_identity_serves_like_a_plain_one() {
    let sandbox = Sandbox::new();
    sandbox.write("locked", protect("open sesame", &sandbox.read("key")));
    sandbox.write("phrase", "open sesame");
    let with_key = |command| format!("{command} locked --passphrase-file phrase");
    let file = sandbox.pipe(&with_key("encrypt -i"), b"text").succeeds();
    assert_eq!(sandbox.open_with_age(&file), b"text");
    sandbox.pipe(&with_key("decrypt -i"), &file).prints(b"text");
    assert_eq!(
        sandbox.run(&with_key("keygen -y")).text().trim(),
        sandbox.recipient()
    );

    sandbox.write("phrase", "wrong");
    let outcome = sandbox.pipe(&with_key("decrypt -i"), &file);
    outcome.fails(exit::NO_MATCH, "the passphrase does not open locked");
    sandbox
        .pipe(&with_key("decrypt -i key -i"), &file)
        .prints(b"text");
}

#[test]
fn keys_and_passphrases_are_not_mixed() {
    let sandbox = Sandbox::new();
    sandbox.write("phrase", "open sesame");
    sandbox
        .run("encrypt -p -i key")
        .fails(exit::USAGE, "cannot be used with");
    let outcome = sandbox.run("encrypt -i key --passphrase-file phrase");
    outcome.fails(exit::USAGE, "none of the keys needs a passphrase");
    let outcome = sandbox.pipe("decrypt -i key", &protect("open sesame", b"text"));
    outcome.fails(exit::NO_MATCH, "is encrypted with a passphrase");
}
