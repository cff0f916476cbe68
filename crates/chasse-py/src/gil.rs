//! When other Python threads may run.

use chasse::Error;
use pyo3::prelude::*;

use crate::errors::to_exception;

/// Shorter work takes a few microseconds, and winning the GIL back from a busy
/// thread takes milliseconds.
const RELEASE_FROM_LEN: usize = 16 * 1024;

/// Runs `work`, which covers `len` bytes, without the GIL if that is worth it.
#[inline(always)]
pub(crate) fn release_if_long<T: Send>(
    py: Python<'_>,
    len: usize,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    let result = if len < RELEASE_FROM_LEN {
        work()
    } else {
        py.detach(work)
    };
    result.map_err(|error| to_exception(py, error))
}
