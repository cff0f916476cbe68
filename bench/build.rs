//! Records the versions of the compiler and of the Rust peers, for the reports.

use std::{env, process::Command};

fn record(variable: &str, tool: &str, arguments: &str) {
    let tool = env::var_os(tool).expect("cargo names its tools");
    let output = Command::new(tool).args(arguments.split(' ')).output();
    let output = output.expect("the tool runs");
    assert!(output.status.success(), "{output:?}");
    let text = String::from_utf8_lossy(&output.stdout).replace('\n', ";");
    println!("cargo::rustc-env={variable}={}", text.trim_end_matches(';'));
}

fn main() {
    record("RUSTC_VERSION", "RUSTC", "--version");
    let tree = "tree --locked --color=never --depth=1 --prefix=none --edges=normal -p chasse-bench";
    record("DEPENDENCIES", "CARGO", tree);
    println!("cargo::rerun-if-changed=../Cargo.lock");
}
