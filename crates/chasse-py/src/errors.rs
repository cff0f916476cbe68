//! `chasse`'s errors as the exceptions that pyca/cryptography raises.

use chasse::Error;
use pyo3::exceptions::{PyOverflowError, PyValueError};
use pyo3::{PyErr, import_exception};

import_exception!(chasse._exceptions, AlreadyFinalized);
import_exception!(chasse._exceptions, InvalidSignature);
import_exception!(chasse._exceptions, InvalidTag);

#[cold]
pub(crate) fn to_exception(error: Error) -> PyErr {
    match error {
        Error::Authentication => InvalidTag::new_err(()),
        Error::TooLong => PyOverflowError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}
