//! A file that takes its name only once it is complete and on the disk.

#[cfg(any(unix, test))]
use std::fs;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use super::cleanup::remove_on_interrupt;

pub struct StagedFile {
    file: File,
    /// The hidden name that it has meanwhile, where files can't be without one.
    hidden: Option<TempPath>,
    path: PathBuf,
    replace: bool,
}

impl StagedFile {
    /// A `private` file is for its owner alone; any other follows the umask.
    pub fn create(path: &Path, private: bool, replace: bool) -> io::Result<Self> {
        let mode = if private { 0o600 } else { 0o666 };
        match unnamed::create(folder_of(path), mode) {
            Some(file) => Ok(Self {
                file,
                hidden: None,
                path: path.into(),
                replace,
            }),
            None => Self::create_hidden(path, mode, replace),
        }
    }

    #[cfg_attr(not(unix), expect(unused_variables))]
    fn create_hidden(path: &Path, mode: u32, replace: bool) -> io::Result<Self> {
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        let (file, hidden) = with_hidden_name(path, |name| options.open(name))?;
        remove_on_interrupt(&hidden);
        Ok(Self {
            file,
            hidden: Some(hidden),
            path: path.into(),
            replace,
        })
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    pub fn commit(self) -> io::Result<()> {
        #[cfg(unix)]
        if self.replace {
            restrict_like(&self.file, &self.path)?;
        }
        self.file.sync_all()?;
        match self.hidden {
            Some(hidden) if self.replace => hidden.persist(&self.path)?,
            Some(hidden) => hidden.persist_noclobber(&self.path)?,
            None => match unnamed::link(&self.file, &self.path) {
                // Only a rename replaces atomically, and it needs a name to start from.
                Err(error) if self.replace && error.kind() == io::ErrorKind::AlreadyExists => {
                    let link = |name: &Path| unnamed::link(&self.file, name);
                    with_hidden_name(&self.path, link)?.1.persist(&self.path)?;
                }
                outcome => outcome?,
            },
        }
        sync_folder(folder_of(&self.path))
    }
}

fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

fn with_hidden_name<T>(
    beside: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let mut builder = Builder::new();
    builder.prefix(".chasse-").suffix(".partial");
    Ok(builder.make_in(folder_of(beside), make)?.into_parts())
}

/// Takes from `file` every permission that the file it will replace doesn't give.
#[cfg(unix)]
fn restrict_like(file: &File, replaced: &Path) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let Ok(old) = fs::metadata(replaced) else {
        return Ok(());
    };
    let new = file.metadata()?;
    let mut mode = new.mode() & old.mode() & 0o777;
    if new.gid() != old.gid() && std::os::unix::fs::fchown(file, None, Some(old.gid())).is_err() {
        mode &= !0o070;
    }
    if mode == new.mode() & 0o777 {
        // Also the case on file systems that have no permissions, and refuse to set any.
        return Ok(());
    }
    file.set_permissions(fs::Permissions::from_mode(mode))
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
        let mut file = StagedFile::create_hidden(path, 0o600, replace).unwrap();
        file.append(b"new").unwrap();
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

        staged(&path, false).commit().unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");

        fs::write(&path, "old").unwrap();
        let refusal = staged(&path, false).commit().unwrap_err();
        assert_eq!(refusal.kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(fs::read(&path).unwrap(), b"old");

        staged(&path, true).commit().unwrap();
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
