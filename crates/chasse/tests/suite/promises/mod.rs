//! The library's promises about failure, limits, secrets and memory. The other modules cover equal
//! bytes on every back end and CPU, and `tests/constant-time` covers timing.

mod counter_limits;
mod debug_output;
mod failed_open;
#[cfg(not(target_family = "wasm"))]
mod guard_pages;
mod no_allocation;
#[cfg(target_os = "linux")]
mod planted_overruns;
mod wiping;
