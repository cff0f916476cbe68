//! Who may read a copy of the configuration. That must be nobody new, since it may hold a secret,
//! and no fewer of the command's children, since one that can't read it gets no policy.

use std::ffi::CString;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::ptr;

use anyhow::{Result, ensure};
use nix::unistd::geteuid;

const OWNER: u32 = 0o400;
const ALL: u32 = 0o444;

/// The owner, group and read permissions of a file.
#[derive(Clone, Copy, PartialEq)]
pub struct Readers {
    pub user: u32,
    /// `None` where the group makes no difference.
    pub group: Option<u32>,
    pub mode: u32,
}

impl Readers {
    fn new(user: u32, group: u32, mode: u32) -> Self {
        let group = (mode != OWNER && mode != ALL).then_some(group);
        Self { user, group, mode }
    }

    /// Those who may read a file or enter a folder, once they have reached it.
    pub fn of(metadata: &Metadata) -> Self {
        let mode = metadata.mode() << if metadata.is_dir() { 2 } else { 0 };
        Self::new(metadata.uid(), metadata.gid(), (mode & ALL) | OWNER)
    }

    /// For a copy of `original`, which a folder on the way to it may guard as well as its own mode.
    pub fn for_copy_of(original: &Path) -> Result<Self> {
        let ours = |mode| Self::new(geteuid().as_raw(), 0, mode);
        if !original.try_exists()? {
            return Ok(ours(ALL));
        }
        let original = original.canonicalize()?;
        let mut guards = Vec::new();
        for path in original.ancestors() {
            let readers = Self::of(&path.metadata()?);
            if readers.mode != ALL {
                guards.push((path, readers));
            }
        }
        let Some(&(_, strictest)) = guards.iter().min_by_key(|(_, readers)| readers.mode) else {
            return Ok(ours(ALL));
        };
        // Only root's children can become another user.
        if !geteuid().is_root() {
            return Ok(ours(OWNER));
        }
        // The owner of every guard controls the original, and so gains nothing by owning the copy.
        for (path, readers) in guards {
            let adds_nothing =
                readers == strictest || (readers.user == strictest.user && strictest.mode == OWNER);
            ensure!(
                adds_nothing && !has_access_list(path)?,
                "a copy can't have the same readers, as {} has an access control list, or another \
                 owner or group than the rest of the path; give --config a file that everyone may \
                 read, with an .include of this one",
                path.display()
            );
        }
        Ok(strictest)
    }
}

#[expect(
    unsafe_code,
    reason = "the standard library has no extended attributes"
)]
fn has_access_list(path: &Path) -> Result<bool> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    let name = c"system.posix_acl_access";
    // SAFETY: both are C strings, and with a size of zero nothing is written.
    Ok(unsafe { libc::getxattr(path.as_ptr(), name.as_ptr(), ptr::null_mut(), 0) } > 0)
}
