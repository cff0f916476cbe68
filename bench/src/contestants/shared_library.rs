//! Finds and loads the libraries that `install-peers.sh` installs.
#![allow(unsafe_code)]

use std::env;
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};

pub const ADVICE: &str = "run bench/install-peers.sh";

/// Where the script puts `file`, if it is there.
pub fn installed(file: &str) -> Result<PathBuf, String> {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let user_cache =
        || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = variable("CHASSE_CACHE").or_else(|| Some(user_cache()?.join("chasse")));
    let path = cache
        .map(|cache| cache.join(file))
        .filter(|path| path.exists());
    path.ok_or_else(|| format!("not installed; {ADVICE}"))
}

/// A library that stays loaded, so that its function pointers stay valid.
#[derive(Clone, Copy)]
pub struct SharedLibrary(&'static libloading::Library);

impl SharedLibrary {
    pub fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: loading runs the library's initialisers. These are the peers that the user installed.
        let library = unsafe { libloading::Library::new(path) };
        let library =
            library.map_err(|error| format!("{:#}; {ADVICE}", anyhow::Error::from(error)))?;
        Ok(Self(Box::leak(Box::new(library))))
    }

    /// # Safety
    /// `Pointer` must be the type of a pointer to the symbol.
    pub unsafe fn symbol<Pointer: Copy>(self, name: &str) -> Result<Pointer, String> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        let symbol = unsafe { self.0.get::<Pointer>(name) };
        symbol
            .map(|symbol| *symbol)
            .map_err(|_| format!("the installed version lacks {name}; {ADVICE}"))
    }
}

/// # Safety
/// `text` must be null or point to a C string.
pub unsafe fn owned_string(text: *const c_char) -> Option<String> {
    // SAFETY: by the caller's promise, once null is excluded.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?;
    Some(text.to_string_lossy().into_owned())
}

/// Declares a struct of C functions, and `resolve`, which looks each one up by its name.
macro_rules! c_functions {
    ($visibility:vis $api:ident { $($name:ident($($argument:ty),*) $(-> $result:ty)?;)* }) => {
        #[allow(non_snake_case)]
        $visibility struct $api {
            $($visibility $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl $api {
            fn resolve(library: SharedLibrary) -> Result<&'static Self, String> {
                Ok(Box::leak(Box::new(Self {
                    // SAFETY: the declarations follow the library's header.
                    $($name: unsafe { library.symbol(stringify!($name))? },)*
                })))
            }
        }
    };
}
pub(super) use c_functions;
