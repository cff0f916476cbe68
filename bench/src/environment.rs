//! The machine, compiler and library versions behind a report.

use std::{env, fs, thread};

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Environment {
    pub cpu: String,
    pub cores: usize,
    pub compiler: String,
    pub backends: Vec<String>,
    /// The options that narrowed or hurried the run, if any.
    pub options: String,
}

impl Environment {
    pub fn detect(options: String) -> Self {
        let profile = if cfg!(debug_assertions) {
            ", unoptimised"
        } else {
            ""
        };
        Self {
            cpu: cpu().unwrap_or_else(|| env::consts::ARCH.into()),
            cores: thread::available_parallelism().map_or(1, usize::from),
            compiler: format!("{}{profile}", env!("RUSTC_VERSION")),
            backends: chasse::Backend::available()
                .map(|backend| backend.name().into())
                .collect(),
            options,
        }
    }
}

fn cpu() -> Option<String> {
    let info = fs::read_to_string("/proc/cpuinfo").ok()?;
    let field = |wanted: &str| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        fields
            .find(|(name, _)| name.trim() == wanted)
            .map(|(_, value)| value.trim())
    };
    // Hypervisors blur the name, but leave the family and model.
    Some(format!(
        "{} (family {}, model {})",
        field("model name")?,
        field("cpu family")?,
        field("model")?
    ))
}

/// The version of one of this package's own dependencies.
pub fn crate_version(name: &str) -> String {
    locked_version(include_str!("../../Cargo.lock"), name)
        .unwrap_or("unknown")
        .into()
}

fn locked_version<'a>(lock: &'a str, name: &str) -> Option<&'a str> {
    let package = |name: &str| {
        let mut packages = lock.split("[[package]]");
        packages.find(|package| {
            package
                .trim_start()
                .starts_with(&format!("name = \"{name}\""))
        })
    };
    let quoted_after = |text: &'a str, prefix: &str| text.split_once(prefix)?.1.split('"').next();
    // A dependency's entry carries the version only when the lock file holds several.
    quoted_after(package(env!("CARGO_PKG_NAME"))?, &format!("\"{name} "))
        .or_else(|| quoted_after(package(name)?, "version = \""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_the_one_that_the_benchmark_links() {
        let lock = r#"
            [[package]]
            name = "chasse-bench"
            dependencies = ["once", "twice 2.0.0"]
            [[package]]
            name = "once"
            version = "0.5.0"
            [[package]]
            name = "twice"
            version = "1.0.0"
        "#;
        assert_eq!(locked_version(lock, "once"), Some("0.5.0"));
        assert_eq!(locked_version(lock, "twice"), Some("2.0.0"));
        assert_eq!(locked_version(lock, "never"), None);
    }
}
