//! `chasse`'s errors as the exceptions that pyca/cryptography raises.

use chasse::Error;
use pyo3::exceptions::{PyOSError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;

/// An exception of a class that `_exceptions.py` has registered.
///
/// It is looked up each time: a class cached for the process would outlive its interpreter.
#[cold]
pub(crate) fn registered(py: Python<'_>, class: &str, message: Option<&str>) -> PyErr {
    let instance = || {
        let classes = py.import("sys")?.getattr("_chasse_exceptions")?;
        let class = classes.get_item(class)?;
        message.map_or_else(|| class.call0(), |message| class.call1((message,)))
    };
    instance().map_or_else(|error| error, PyErr::from_value)
}

#[cold]
pub(crate) fn to_exception(py: Python<'_>, error: Error) -> PyErr {
    match error {
        Error::Authentication => registered(py, "InvalidTag", None),
        Error::TooLong => PyOverflowError::new_err(error.to_string()),
        Error::Random => PyOSError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// What `__reduce__` returns to stop `copy`, `deepcopy` and `pickle` alike.
pub(crate) fn refuse_copy(class: &str, harm: &str) -> PyResult<()> {
    let message = format!("a {class} can't be copied or pickled: {harm}");
    Err(PyTypeError::new_err(message))
}
