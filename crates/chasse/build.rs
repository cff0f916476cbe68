//! Names the targets that have vector back ends, so that the source states the list only once.

use std::env;

fn main() {
    let cfg = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let has = |feature: &str| cfg("FEATURE").split(',').any(|enabled| enabled == feature);

    // Soft-float targets lack SSE2 or NEON, and must not touch vector registers.
    let x86 = matches!(&*cfg("ARCH"), "x86" | "x86_64") && has("sse2");
    // Before macOS 12.2, a signal can zero AVX-512's mask registers (golang/go#49233), which would
    // leave the end of a text unencrypted. The few Macs with AVX-512 get AVX2.
    let avx512 = x86 && cfg("ARCH") == "x86_64" && cfg("VENDOR") != "apple";
    let little_endian = cfg("ENDIAN") == "little";
    let aarch64 = cfg("ARCH") == "aarch64" && has("neon") && little_endian;
    // Stable Rust doesn't show ARM's target features. These systems report NEON at run time.
    let target = env::var("TARGET").unwrap_or_default();
    let armv7 = (target.starts_with("armv7-") || target.starts_with("thumbv7neon-"))
        && matches!(&*cfg("OS"), "linux" | "android");
    let simd128 = cfg("ARCH") == "wasm32" && has("simd128");

    println!("cargo::rerun-if-changed=build.rs");
    for (name, enabled) in [
        ("x86_backends", x86),
        ("avx512_backends", avx512),
        ("aarch64_backend", aarch64),
        ("armv7_backend", armv7),
        ("simd128_backend", simd128),
        ("vector_kernels", x86 || aarch64),
        (
            "unoptimised",
            env::var("OPT_LEVEL").is_ok_and(|level| level == "0"),
        ),
    ] {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if enabled {
            println!("cargo::rustc-cfg={name}");
        }
    }
}
