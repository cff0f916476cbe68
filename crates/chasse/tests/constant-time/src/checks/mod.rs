//! Runs one method of finding leaks over the planted faults, then over the library.

#[path = "../../../suite/support/form.rs"]
mod form;
mod memcheck;
mod operations;
mod planted;
#[cfg(feature = "trace")]
mod trace;

use chasse::Backend;
use operations::Operation;

/// A way to watch an operation. It returns what leaked, if anything did.
type Method = fn(&Operation, Backend) -> Result<(), String>;

pub fn run() -> Result<(), String> {
    if cfg!(debug_assertions) {
        return Err("build with --release: overflow checks branch on secrets".into());
    }
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (method, operations): (Method, _) = match arguments.first().map(String::as_str) {
        Some("valgrind") => (memcheck::check, operations::thorough()),
        #[cfg(feature = "trace")]
        Some("trace") => (trace::check, operations::one_for_each_path()),
        _ => return Err("usage: chasse-constant-time valgrind|trace BACKEND...".into()),
    };
    if arguments.len() == 1 {
        return Err("name at least one back end".into());
    }

    for fault in planted::faults() {
        match method(&fault, Backend::portable()) {
            Ok(()) => return Err(format!("the planted fault went unnoticed: {}", fault.name)),
            Err(leak) => println!("caught the planted {}: {leak}", fault.name),
        }
    }
    for name in &arguments[1..] {
        let backend = Backend::from_name(name).ok_or(format!("{name} can't run here"))?;
        for operation in &operations {
            method(operation, backend)
                .map_err(|leak| format!("{name}, {}: {leak}", operation.name))?;
        }
        println!("{name}: no leak in {} operations", operations.len());
    }
    Ok(())
}
