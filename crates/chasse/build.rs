//! Names the targets that have vector back ends, so that the source states the list only once.

use std::env;

fn main() {
    let cfg = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let has = |feature: &str| cfg("FEATURE").split(',').any(|enabled| enabled == feature);

    // Soft-float targets lack SSE2, and must not touch vector registers.
    let x86 = matches!(&*cfg("ARCH"), "x86" | "x86_64") && has("sse2");

    println!("cargo::rerun-if-changed=build.rs");
    for (name, enabled) in [("x86_backends", x86), ("vector_kernels", x86)] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if enabled {
            println!("cargo::rustc-cfg={name}");
        }
    }
}
