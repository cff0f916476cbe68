//! A loaded provider and its settings.

use std::ffi::{CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use chasse::Backend;

use crate::failure::{Failure, Result};
use crate::sys::host::Host;

/// One for each library context that loads us. It never changes, so threads may share it.
pub struct Provider {
    pub host: Host,
    pub backend: Backend,
    pub usage_log: Option<PathBuf>,
    pub backend_name: CString,
}

impl Provider {
    pub fn new(host: Host) -> Result<Self> {
        let backend = match host.setting(c"backend") {
            None => Backend::detect(),
            Some(name) => name
                .to_str()
                .ok()
                .and_then(Backend::from_name)
                .ok_or(Failure::UnknownBackend)?,
        };
        Ok(Self {
            host,
            backend,
            usage_log: host
                .setting(c"usage_log")
                .map(|path| OsStr::from_bytes(path.to_bytes()).into()),
            backend_name: CString::new(backend.name()).map_err(|_| Failure::Internal)?,
        })
    }
}
