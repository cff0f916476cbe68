//! Gathers the Rust in docs/rustls.md into one file, which the tests compile and call.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    const GUIDE: &str = "../../docs/rustls.md";
    println!("cargo::rerun-if-changed={GUIDE}");
    let guide = fs::read_to_string(GUIDE)?;
    let blocks = guide
        .split("```")
        .filter_map(|block| block.strip_prefix("rust\n"));
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(
        Path::new(&folder).join("guide.rs"),
        String::from_iter(blocks),
    )
}
