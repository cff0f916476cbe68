//! Reading OpenSSL's configuration file, and replacing it in one step.

use std::fs::{self, File, Metadata};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chasse_libcrypto::{Config, Libcrypto};
use tempfile::NamedTempFile;

/// Distributions ship about 12 KiB.
const MAX_LEN: u64 = 16 << 20;

pub struct ConfigFile {
    /// With links resolved, so that replacing the file keeps them.
    pub path: PathBuf,
    pub text: Vec<u8>,
    metadata: Metadata,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let path = path.canonicalize()?;
            let metadata = path.metadata()?;
            ensure!(metadata.is_file(), "it is not a regular file");
            ensure!(
                metadata.len() <= MAX_LEN,
                "it is larger than {} MiB",
                MAX_LEN >> 20
            );
            Ok(Self {
                text: fs::read(&path)?,
                path,
                metadata,
            })
        };
        read().with_context(|| format!("cannot read the configuration '{}'", path.display()))
    }

    /// Parses this file's text, or a variant of it.
    pub fn parse(&self, library: Libcrypto, text: &[u8]) -> Result<Config> {
        Config::parse(library, text)
            .with_context(|| format!("OpenSSL cannot parse {}", self.path.display()))
    }

    /// A file beside this one, with its owner and mode, that vanishes unless it replaces it.
    pub fn stage(&self, text: &[u8]) -> Result<NamedTempFile> {
        let staged = stage_beside(&self.path, text)?;
        let file = staged.as_file();
        fchown(file, Some(self.metadata.uid()), Some(self.metadata.gid()))
            .and_then(|()| file.set_permissions(self.metadata.permissions()))
            .with_context(|| {
                format!("cannot keep the owner and mode of {}", self.path.display())
            })?;
        Ok(staged)
    }

    pub fn replace(&self, staged: NamedTempFile) -> Result<()> {
        ensure!(
            fs::read(&self.path)? == self.text,
            "{} changed meanwhile; try again",
            self.path.display()
        );
        move_into_place(staged, &self.path)
    }
}

/// Its name doesn't end in `.cnf`, so an `.include` of the folder passes over it.
pub fn stage_beside(path: &Path, contents: &[u8]) -> Result<NamedTempFile> {
    let folder = folder_of(path);
    let write = || {
        let mut staged = NamedTempFile::with_prefix_in(".chasse-", folder)?;
        staged.write_all(contents)?;
        staged.as_file().sync_all().map(|()| staged)
    };
    write().with_context(|| format!("cannot write in {}", folder.display()))
}

/// A program that has the old file open or mapped keeps it.
pub fn move_into_place(staged: NamedTempFile, path: &Path) -> Result<()> {
    staged
        .persist(path)
        .map_err(|failure| failure.error)
        .with_context(|| format!("cannot replace {}", path.display()))?;
    // Not every file system can flush a folder, and the file is in place either way.
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
