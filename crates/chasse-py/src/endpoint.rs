//! Where an age file's bytes come from and go to, as readers and writers that run without the GIL.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::buffer::Buffer;
use crate::new_bytes::NewBytes;

/// A file object's method takes the GIL, so it is called for this much at a time.
const CALL_LEN: usize = 1 << 20;
/// So does looking for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(FromPyObject)]
pub(crate) enum Endpoint {
    /// An open file's descriptor, or on Windows its handle.
    Native(isize),
    /// A file object's `read` or `write`.
    Method(Py<PyAny>),
}

impl Endpoint {
    /// Whether other threads may use it. File objects may be tied to their thread, and a thread
    /// that waits on a pipe would keep Ctrl-C from ending the call.
    pub(crate) fn suits_threads(&self) -> io::Result<bool> {
        match *self {
            Self::Native(raw) => Ok(duplicate(raw)?.metadata()?.is_file()),
            Self::Method(_) => Ok(false),
        }
    }

    pub(crate) fn reader(self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Native(raw) => Box::new(Interruptible::new(duplicate(raw)?)?),
            Self::Method(read) => Box::new(BufReader::with_capacity(CALL_LEN, Method(read))),
        })
    }

    pub(crate) fn writer(self) -> io::Result<Box<dyn Write + Send>> {
        Ok(match self {
            Self::Native(raw) => Box::new(duplicate(raw)?),
            Self::Method(write) => Box::new(BufWriter::with_capacity(CALL_LEN, Method(write))),
        })
    }
}

fn duplicate(raw: isize) -> io::Result<File> {
    // SAFETY: `_files.py`, the only caller, keeps the file open throughout the call.
    #[cfg(unix)]
    let borrowed = unsafe { std::os::fd::BorrowedFd::borrow_raw(raw as _) };
    // SAFETY: as above.
    #[cfg(windows)]
    let borrowed = unsafe { std::os::windows::io::BorrowedHandle::borrow_raw(raw as _) };
    Ok(borrowed.try_clone_to_owned()?.into())
}

struct Method(Py<PyAny>);

impl Read for Method {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        with_gil(|py| {
            let data = self.0.bind(py).call1((buffer.len(),))?;
            let data: Buffer = data.extract()?;
            let too_much = || PyOSError::new_err("read() returned more than was asked for");
            let start = buffer.get_mut(..data.len()).ok_or_else(too_much)?;
            start.copy_from_slice(data.bytes());
            Ok(data.len())
        })
    }
}

impl Write for Method {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        with_gil(|py| {
            self.0
                .bind(py)
                .call1((NewBytes::copy_of(py, data)?,))?
                .extract()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A file whose reads fail with the exception of a signal's handler, such as `KeyboardInterrupt`.
struct Interruptible {
    file: File,
    /// Only this thread may take the GIL.
    caller: ThreadId,
    interval: Duration,
    last_check: Instant,
}

impl Interruptible {
    fn new(file: File) -> io::Result<Self> {
        // Any read of a pipe may be the one that waits for ever.
        let is_file = file.metadata()?.is_file();
        Ok(Self {
            file,
            caller: thread::current().id(),
            interval: if is_file {
                SIGNAL_INTERVAL
            } else {
                Duration::ZERO
            },
            last_check: Instant::now(),
        })
    }
}

impl Read for Interruptible {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if thread::current().id() == self.caller && self.last_check.elapsed() >= self.interval {
            with_gil(|_| Ok(()))?;
            self.last_check = Instant::now();
        }
        self.file.read(buffer)
    }
}

/// Runs signals' handlers and then `work`. An exception travels on inside the `io::Error`.
fn with_gil<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    Python::attach(|py| py.check_signals().and_then(|()| work(py))).map_err(io::Error::other)
}
