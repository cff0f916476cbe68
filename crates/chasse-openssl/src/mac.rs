//! `POLY1305` as `EVP_MAC` drives it.

use std::ffi::CStr;

use chasse::{Backend, Poly1305, TAG_LEN};

use crate::algorithm::{Algorithm, key_from};
use crate::failure::{Failure, Result};
use crate::sys::Param;

#[derive(Clone)]
pub struct Mac {
    backend: Backend,
    /// Present from the key to the tag.
    state: Option<Poly1305>,
    key_spent: bool,
}

impl Mac {
    /// Without a key, succeeds only if that would not start a second message under the last one.
    pub fn init(&mut self, key: Option<&[u8]>) -> Result {
        match key {
            Some(key) => {
                self.state = Some(Poly1305::with_backend(key_from(key)?, self.backend));
                self.key_spent = false;
                Ok(())
            }
            None if self.key_spent => Err(Failure::MacKeySpent),
            None => Ok(()),
        }
    }

    pub fn update(&mut self, message: &[u8]) -> Result {
        let failure = self.why_no_state();
        self.state.as_mut().ok_or(failure)?.update(message);
        self.key_spent = true;
        Ok(())
    }

    pub fn finish(&mut self) -> Result<[u8; TAG_LEN]> {
        let state = self.state.take().ok_or(self.why_no_state())?;
        self.key_spent = true;
        Ok(state.finish())
    }

    fn why_no_state(&self) -> Failure {
        if self.key_spent {
            Failure::MacKeySpent
        } else {
            Failure::NoKey
        }
    }
}

impl Algorithm for Mac {
    const NAME: &CStr = c"POLY1305";
    const SETTABLE: &[Param] = &[Param::describe_bytes(c"key"), Param::END];

    fn new(backend: Backend) -> Self {
        Self {
            backend,
            state: None,
            key_spent: false,
        }
    }

    fn set(&mut self, param: &Param) -> Result {
        match param.name() {
            b"key" => self.init(Some(param.bytes()?.unwrap_or_default())),
            _ => Ok(()),
        }
    }
}
