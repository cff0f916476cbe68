//! What may be written over, and what never is.

use std::fs;
use std::io::Write;

use crate::support::{Outcome, Sandbox, exit, sample};

#[test]
fn an_existing_file_is_replaced_only_by_force() {
    let sandbox = Sandbox::new();
    sandbox.write("file", sandbox.seal(b"new"));
    sandbox.write("out", "precious");
    for command in [
        "encrypt -i key file",
        "decrypt -i key file",
        "keygen -y key",
    ] {
        let outcome = sandbox.run(&format!("{command} -o out"));
        outcome
            .says("--force")
            .fails(exit::FILE, "out already exists");
        assert_eq!(sandbox.read("out"), b"precious");
    }
    sandbox
        .run("decrypt -i key file -o out --force")
        .prints(b"");
    assert_eq!(sandbox.read("out"), b"new");
    assert_eq!(sandbox.names(), ["file", "key", "out"]);
}

#[test]
fn a_file_that_appears_meanwhile_is_kept() {
    let sandbox = Sandbox::new();
    let mut child = sandbox.spawn("encrypt -i key -o out");
    // More than a pipe holds, so the program is past its checks.
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(&sample(4 << 20))
        .unwrap();
    sandbox.write("out", "precious");
    Outcome::of(child).fails(exit::FILE, "out already exists");
    assert_eq!(sandbox.read("out"), b"precious");
    assert_eq!(sandbox.names(), ["key", "out"]);
}

#[test]
fn the_input_is_never_the_output() {
    let sandbox = Sandbox::new();
    let file = sandbox.seal(b"text");
    sandbox.write("file", &file);
    fs::hard_link(sandbox.path("file"), sandbox.path("twin")).unwrap();
    fs::create_dir(sandbox.path("folder")).unwrap();
    for command in ["encrypt", "decrypt", "encrypt -f", "decrypt -f"] {
        for name in ["file", "./file", "folder/../file", "twin"] {
            let outcome = sandbox.run(&format!("{command} -i key file -o {name}"));
            outcome.fails(exit::FILE, "is the same file as the input");
        }
    }
    assert_eq!(sandbox.read("file"), file);
}

#[test]
fn a_key_is_never_the_output() {
    let sandbox = Sandbox::new();
    sandbox.write("list", sandbox.recipient());
    sandbox.write("phrase", "open sesame");
    let contents = || ["key", "list", "phrase"].map(|name| sandbox.read(name));
    let before = contents();
    for command in [
        "encrypt -i key -o key",
        "decrypt -i key -o key",
        "keygen -y key -o key",
        "encrypt -R list -o list",
        "encrypt --passphrase-file phrase -o phrase",
    ] {
        let outcome = sandbox.run(&format!("{command} --force"));
        outcome.fails(exit::FILE, "is the same file as the key file");
    }
    for command in ["keygen -o key", "keygen -o key --force"] {
        sandbox
            .run(command)
            .fails(exit::FILE, "a key is never written over a file");
    }
    assert_eq!(contents(), before);
}

#[test]
fn folders_and_missing_files_are_named() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("folder")).unwrap();
    for (arguments, cause) in [
        ("absent -o out", "cannot read absent"),
        ("folder -o out", "cannot read folder"),
        ("-o folder", "cannot write folder: it names a folder"),
        ("-o new/", "cannot write new/: it names a folder"),
        ("-o absent/out", "cannot write absent/out"),
    ] {
        sandbox
            .run(&format!("encrypt -i key {arguments}"))
            .fails(exit::FILE, cause);
    }
    assert_eq!(sandbox.names(), ["folder", "key"]);
}

#[test]
fn control_characters_in_arguments_are_escaped() {
    let sandbox = Sandbox::new();
    for command in [
        "encrypt -i key",
        "encrypt -i",
        "encrypt -r",
        "encrypt -j",
        "encrypt --threads",
    ] {
        let outcome = sandbox.run(&format!("{command} a\x07\u{9b}\u{202e}z"));
        assert!(
            !outcome.stderr.contains(['\x07', '\u{9b}', '\u{202e}']),
            "{command}"
        );
        assert!(!outcome.says(r"\u{9b}\u{202e}z").status.success());
    }
}
