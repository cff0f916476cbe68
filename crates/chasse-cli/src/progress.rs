//! The progress bar, on standard error when that is a terminal.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::{prompt, terminal};

const WITH_TOTAL: &str = "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";
const WITHOUT_TOTAL: &str = "{bytes} in {elapsed}, {bytes_per_sec}";

/// Drawn from the first count until its last clone is dropped, but never over a prompt.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<Bar>>);

struct Bar {
    bar: ProgressBar,
    count: AtomicU64,
}

impl Progress {
    /// A bar that counts up to `total` bytes, if that is known.
    pub fn new(wanted: bool, total: impl FnOnce() -> Option<u64>) -> Self {
        Self((wanted && io::stderr().is_terminal()).then(|| {
            let total = total();
            let template = total.map_or(WITHOUT_TOTAL, |_| WITH_TOTAL);
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::stderr_with_hz(10));
            Arc::new(Bar {
                bar: bar.with_style(style),
                count: 0.into(),
            })
        }))
    }

    pub fn add(&self, bytes: u64) {
        if let Some(Bar { bar, count }) = self.0.as_deref() {
            count.fetch_add(bytes, Relaxed);
            prompt::if_idle(|| {
                terminal::SHOWS_BAR.store(!bar.is_hidden(), Relaxed);
                bar.set_position(count.load(Relaxed));
            });
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        prompt::if_idle(terminal::clear_bar);
        terminal::SHOWS_BAR.store(false, Relaxed);
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
    }
}
