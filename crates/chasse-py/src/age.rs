//! age files, for `_files.py`.

use std::io::Read;

use chasse_age::{
    Callbacks, Decryptor, Encryptor, Error, Identity, Passphrase, Recipient, Unattended, cores,
};
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyMemoryView;

use crate::buffer::Buffer;
use crate::endpoint::Endpoint;
use crate::errors::registered;

/// Each has a name for messages, and the text of one key or of a file of them.
type KeyTexts = Vec<(String, PyBackedBytes)>;

#[pyfunction]
pub(crate) fn encrypt_age(
    source: &Bound<'_, PyAny>,
    sink: Endpoint,
    keys: KeyTexts,
    passphrase: Option<&[u8]>,
    armor: bool,
) -> PyResult<()> {
    let py = source.py();
    let mut recipients = Vec::new();
    recipients.extend(passphrase.map(|bytes| Recipient::passphrase(Passphrase::new(bytes))));
    for (name, text) in &keys {
        let file = Recipient::parse_file(name, text).map_err(|error| to_exception(py, error))?;
        for skipped in file.skipped {
            warn(
                py,
                &format!("{skipped}, so its owner can't decrypt this file"),
            )?;
        }
        recipients.extend(file.recipients);
    }
    let encryptor = py.detach(|| Encryptor::new(&recipients, &Unattended));
    let encryptor = encryptor.map_err(|error| to_exception(py, error))?;
    if !encryptor.header().is_portable() {
        warn(
            py,
            "age itself reads at most 1,024 recipients and 2 MiB of header",
        )?;
    }
    with_source(source, sink.suits_threads()?, |input, threads| {
        encryptor
            .armor(armor)
            .encrypt(input, sink.writer()?, threads)
    })
}

#[pyfunction]
pub(crate) fn decrypt_age(
    source: &Bound<'_, PyAny>,
    sink: Endpoint,
    keys: KeyTexts,
    passphrase: Option<&[u8]>,
) -> PyResult<()> {
    with_source(source, sink.suits_threads()?, |input, threads| {
        let mut identities = Vec::new();
        for (name, text) in &keys {
            identities.extend(Identity::parse_file(name, text)?);
        }
        let passphrase = passphrase.map(Passphrase::new);
        let callbacks: &dyn Callbacks = match &passphrase {
            Some(passphrase) => passphrase,
            None => &Unattended,
        };
        let decryptor = Decryptor::new(input)?;
        // Whoever passes keys must not be made to spend scrypt's gigabytes on a stranger's file.
        let reader = if decryptor.header().has_passphrase() && identities.is_empty() {
            decryptor.unlock_with_passphrase(callbacks)
        } else {
            decryptor.unlock(&identities, callbacks)
        };
        reader?.copy_to(sink.writer()?, threads).map(drop)
    })
}

/// Return a new secret identity for age files, and its public recipient.
///
/// A post-quantum one needs age 1.3 or later at the other end.
#[pyfunction]
#[pyo3(signature = (*, post_quantum = false))]
pub(crate) fn generate_identity(py: Python<'_>, post_quantum: bool) -> PyResult<(String, String)> {
    let identity = if post_quantum {
        Identity::generate_post_quantum()
    } else {
        Identity::generate()
    };
    let recipients = identity.recipients(&Unattended);
    let recipients = recipients.map_err(|error| to_exception(py, error))?;
    let line = identity.to_secret_line().expect("a new key has a line");
    Ok((line.as_str().into(), recipients[0].to_string()))
}

/// Runs `work` without the GIL on `source`, an [`Endpoint`] or a buffer, and a number of threads.
fn with_source(
    source: &Bound<'_, PyAny>,
    sink_suits_threads: bool,
    work: impl FnOnce(&mut (dyn Read + Send), usize) -> Result<(), Error> + Send,
) -> PyResult<()> {
    let py = source.py();
    let buffer: Buffer;
    let (mut reader, suits_threads): (Box<dyn Read + Send>, _) =
        if source.is_instance_of::<PyMemoryView>() {
            buffer = source.extract()?;
            (Box::new(buffer.bytes()), true)
        } else {
            let endpoint: Endpoint = source.extract()?;
            let suits_threads = endpoint.suits_threads()?;
            (endpoint.reader()?, suits_threads)
        };
    let threads = if suits_threads && sink_suits_threads {
        cores()
    } else {
        1
    };
    py.detach(|| work(&mut reader, threads))
        .map_err(|error| to_exception(py, error))
}

fn warn(py: Python<'_>, message: &str) -> PyResult<()> {
    // Level 2 is the caller of the public function.
    py.import("warnings")?
        .call_method1("warn", (message, py.None(), 2))?;
    Ok(())
}

fn to_exception(py: Python<'_>, error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Io(error) => match error.raw_os_error() {
            Some(errno) if cfg!(unix) => PyOSError::new_err((errno, message)),
            _ => error.into(),
        },
        Error::Damaged(_) => registered(py, "DecryptionError", Some(&message)),
        Error::NoMatch | Error::WrongPassphrase { .. } | Error::NoPassphrase { .. } => {
            registered(py, "WrongKey", Some(&message))
        }
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::PluginNotFound { .. } | Error::PluginFailed { .. } => PyOSError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
