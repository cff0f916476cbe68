//! A file that takes its name only once it is complete and on the disk.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use super::stream::Stream;
use crate::signals;

/// What becomes of a file that has the name already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replace {
    Never,
    /// The new one has no permission that the old one lacked.
    Narrowing,
    /// The new one has the old one's permissions.
    Alike,
}

pub struct StagedFile {
    pub stream: Stream,
    /// The hidden name that it has meanwhile, where files can't be without one.
    hidden: Option<TempPath>,
    pub path: PathBuf,
    replace: Replace,
    /// Fixes the name that it has just before the rename, so that a second attempt clears away
    /// what a kill left of the first.
    pub retry_id: Option<u128>,
}

impl StagedFile {
    /// A `private` file is for its owner alone; any other follows the umask.
    pub fn create(path: &Path, private: bool, replace: Replace) -> io::Result<Self> {
        let awaits_mode = replace == Replace::Alike && path.exists();
        let mode = if private || awaits_mode { 0o600 } else { 0o666 };
        match unnamed::create(folder_of(path), mode) {
            Some(file) => Ok(Self::new(file, None, path, replace)),
            None => Self::create_hidden(path, mode, replace),
        }
    }

    fn new(file: File, hidden: Option<TempPath>, path: &Path, replace: Replace) -> Self {
        Self {
            stream: Stream::new(file),
            hidden,
            path: path.into(),
            replace,
            retry_id: None,
        }
    }

    #[cfg_attr(not(unix), expect(unused_variables))]
    fn create_hidden(path: &Path, mode: u32, replace: Replace) -> io::Result<Self> {
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        signals::uninterrupted(|undo| {
            let (file, hidden) = with_hidden_name(path, |name| options.open(name))?;
            undo.remove(&hidden);
            Ok(Self::new(file, Some(hidden), path, replace))
        })
    }

    /// Takes on the owner and permissions of the file that it will replace, and says whether the
    /// owner and the group could both be kept.
    pub fn inherit(&self) -> io::Result<bool> {
        match fs::symlink_metadata(&self.path) {
            #[cfg(unix)]
            Ok(old) if old.is_file() && self.replace != Replace::Never => self.inherit_from(&old),
            _ => Ok(true),
        }
    }

    #[cfg(unix)]
    fn inherit_from(&self, old: &fs::Metadata) -> io::Result<bool> {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        let file = &self.stream.file;
        let new = file.metadata()?;
        let keeps_group = new.gid() == old.gid() || fchown(file, None, Some(old.gid())).is_ok();
        let keeps_owner = new.uid() == old.uid() || fchown(file, Some(old.uid()), None).is_ok();
        let mut mode = match self.replace {
            Replace::Alike if keeps_owner && keeps_group => old.mode() & 0o7777,
            Replace::Alike => old.mode() & 0o777,
            _ => old.mode() & new.mode() & 0o777,
        };
        if !keeps_group {
            mode &= !0o070;
        }
        #[cfg(target_os = "linux")]
        copy_access_list(&self.path, file)?;
        // File systems that have no permissions refuse to set any.
        if mode != file.metadata()?.mode() & 0o7777 {
            file.set_permissions(fs::Permissions::from_mode(mode))?;
        }
        Ok(keeps_owner && keeps_group)
    }

    /// Gives it its name. The caller syncs it before this, and its folder after.
    pub fn publish(&mut self) -> io::Result<()> {
        let (file, path) = (&self.stream.file, &self.path);
        let replaces = self.replace != Replace::Never;
        let Some(hidden) = self.hidden.take() else {
            return match unnamed::link(file, path) {
                // Only a rename replaces atomically, and it needs a name to start from.
                Err(error) if replaces && error.kind() == io::ErrorKind::AlreadyExists => {
                    signals::uninterrupted(|_| self.link_and_rename())
                }
                outcome => outcome,
            };
        };
        signals::uninterrupted(|undo| {
            undo.forget(&hidden);
            match replaces {
                true => Ok(hidden.persist(path)?),
                false => Ok(hidden.persist_noclobber(path)?),
            }
        })
    }

    fn link_and_rename(&self) -> io::Result<()> {
        let link = |name: &Path| unnamed::link(&self.stream.file, name);
        if let Some(id) = self.retry_id {
            let name = self
                .path
                .with_file_name(format!("{}{id:x}{}", HIDDEN.0, HIDDEN.1));
            // Usually no earlier attempt has left it.
            let _ = fs::remove_file(&name);
            if link(&name).is_ok() {
                return fs::rename(&name, &self.path).inspect_err(|_| drop(fs::remove_file(&name)));
            }
        }
        Ok(with_hidden_name(&self.path, link)?.1.persist(&self.path)?)
    }
}

impl Drop for StagedFile {
    fn drop(&mut self) {
        if let Some(hidden) = self.hidden.take() {
            signals::uninterrupted(|undo| {
                undo.forget(&hidden);
                drop(hidden);
            });
        }
    }
}

pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

const HIDDEN: (&str, &str) = (".chasse-", ".partial");

/// Whether this is a file that is being staged, or that a kill left so.
pub fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(HIDDEN.0) && name.ends_with(HIDDEN.1)
}

fn with_hidden_name<T>(
    beside: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let mut builder = Builder::new();
    builder.prefix(HIDDEN.0).suffix(HIDDEN.1);
    Ok(builder.make_in(folder_of(beside), make)?.into_parts())
}

/// With an access list, the group's bits are only a mask: alone, they would let the group in.
#[cfg(target_os = "linux")]
fn copy_access_list(from: &Path, to: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, lgetxattr};
    const NAME: &str = "system.posix_acl_access";
    let mut list = vec![0; 1 << 16];
    if let Ok(len) = lgetxattr(from, NAME, &mut list[..]) {
        return Ok(fsetxattr(to, NAME, &list[..len], XattrFlags::empty())?);
    }
    // The folder may have given the new file one. If not, there is nothing to remove.
    let _ = fremovexattr(to, NAME);
    Ok(())
}

/// Makes the names in `folder` survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Drop boxes, some network file systems and Windows don't allow it.
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        outcome => outcome,
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, PathBuf, io};

    /// `None` if the file system has no `O_TMPFILE`, or there is no /proc to name the file from.
    pub fn create(folder: &Path, mode: u32) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(mode)).ok()?);
        in_proc(&file).exists().then_some(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        rustix::fs::linkat(CWD, in_proc(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?;
        Ok(())
    }

    fn in_proc(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_: &Path, _: u32) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// The program's tests reach only unnamed files on Linux, so these cover the hidden ones.
#[cfg(test)]
mod tests {
    use super::*;

    fn staged(path: &Path, replace: bool) -> StagedFile {
        let replace = if replace {
            Replace::Narrowing
        } else {
            Replace::Never
        };
        let mut file = StagedFile::create_hidden(path, 0o600, replace).unwrap();
        io::Write::write_all(&mut file.stream, b"new").unwrap();
        file
    }

    fn count(folder: &Path) -> usize {
        fs::read_dir(folder).unwrap().count()
    }

    #[test]
    fn a_hidden_file_appears_only_when_committed_and_replaces_only_when_asked() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        drop(staged(&path, false));
        assert_eq!(count(folder.path()), 0);

        staged(&path, false).publish().unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");

        fs::write(&path, "old").unwrap();
        let refusal = staged(&path, false).publish().unwrap_err();
        assert_eq!(refusal.kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read(&path).unwrap(), b"old");

        staged(&path, true).publish().unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(count(folder.path()), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_signal_removes_a_hidden_file() {
        use std::os::unix::process::ExitStatusExt;
        use std::process::Command;

        use rustix::process::{Signal, getpid, kill_process};
        const FOLDER: &str = "CHASSE_TEST_STAGING_FOLDER";

        // The test runs itself again, to be the process that is signalled.
        if let Some(folder) = std::env::var_os(FOLDER) {
            let _file = staged(&Path::new(&folder).join("out"), false);
            assert_eq!(count(folder.as_ref()), 1);
            // This one is ignored, as under `nohup`, and must stay so.
            kill_process(getpid(), Signal::HUP).unwrap();
            kill_process(getpid(), Signal::TERM).unwrap();
            std::thread::sleep(std::time::Duration::from_secs(600));
        }
        let folder = tempfile::tempdir().unwrap();
        let child = Command::new("sh")
            .args([
                "-c",
                r#"trap '' HUP; exec "$0" a_signal_removes_a_hidden_file"#,
            ])
            .arg(std::env::current_exe().unwrap())
            .env(FOLDER, folder.path())
            .output()
            .unwrap();
        assert_eq!(child.status.signal(), Some(Signal::TERM.as_raw()));
        assert_eq!(count(folder.path()), 0);
    }
}
