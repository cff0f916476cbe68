//! Checks that no branch or address in the optimised library depends on a secret.
//! `scripts/constant-time` builds and runs it, and docs/testing.md explains the two methods.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod checks;

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn main() -> Result<(), String> {
    checks::run()
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn main() -> Result<(), &'static str> {
    Err("these checks need x86-64 Linux")
}
