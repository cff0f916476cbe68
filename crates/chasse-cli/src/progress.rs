//! The progress bar, on standard error when that is a terminal.

use std::io::{self, IsTerminal, Read};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const WITH_TOTAL: &str = "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";
const WITHOUT_TOTAL: &str = "{bytes} in {elapsed}, {bytes_per_sec}";

/// Drawn from the first read until it is dropped.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    /// A bar that counts up to `total` bytes, if that is known.
    pub fn new(wanted: bool, total: Option<u64>) -> Self {
        Self((wanted && io::stderr().is_terminal()).then(|| {
            let template = total.map_or(WITHOUT_TOTAL, |_| WITH_TOTAL);
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            ProgressBar::with_draw_target(total, ProgressDrawTarget::stderr_with_hz(10))
                .with_style(style)
        }))
    }

    /// Counts what is read from `reader`.
    pub fn watch(&self, reader: impl Read + Send + 'static) -> Box<dyn Read + Send> {
        match &self.0 {
            Some(bar) => Box::new(bar.wrap_read(reader)),
            None => Box::new(reader),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.0 {
            bar.finish_and_clear();
        }
    }
}
