//! A file or standard input, opened for reading only, whose errors carry its name.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use crate::error::{Error, Result};
use crate::{stdio, terminal};

pub struct Input {
    name: String,
    file: File,
    /// The bytes of a regular file that are ours: standard input may arrive partly read.
    extent: Option<Range<u64>>,
    /// A terminal reports its end only once.
    ended: bool,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let (name, file) = if stdio::is_named_by(path) {
            ("standard input".into(), stdio::input())
        } else {
            (path.display().to_string(), File::open(path))
        };
        let opened = file.and_then(|file| Ok((extent(&file)?, file)));
        let (extent, file) = opened.map_err(|error| Error::io("read", &name, &error))?;
        if extent.is_none() {
            stdio::widen_pipe(&file);
        }
        Ok(Self {
            name,
            file,
            extent,
            ended: false,
        })
    }

    /// A second reader, which shares this one's position.
    pub fn try_clone(&self) -> Result<Self> {
        let file = self.file.try_clone();
        Ok(Self {
            name: self.name.clone(),
            file: file.map_err(|error| Error::io("read", &self.name, &error))?,
            extent: self.extent.clone(),
            ended: self.ended,
        })
    }

    /// Says why nothing seems to happen, if the input is the keyboard.
    pub fn announce_keyboard(&self) {
        if self.is_terminal() {
            let key = if cfg!(windows) { "Ctrl-Z" } else { "Ctrl-D" };
            terminal::notice(format!("reading what you type; end it with {key}"));
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// The length of a regular file. Nothing else has one, or can `seek`.
    pub fn len(&self) -> Option<u64> {
        let extent = self.extent.as_ref()?;
        Some(extent.end.saturating_sub(extent.start))
    }

    pub fn seek(&mut self, offset: u64) -> Result<()> {
        let start = self.extent.as_ref().map_or(0, |extent| extent.start);
        self.ended = false;
        match self.file.seek(SeekFrom::Start(start + offset)) {
            Ok(_) => Ok(()),
            Err(error) => Err(Error::io("read", &self.name, &error)),
        }
    }
}

fn extent(mut file: &File) -> io::Result<Option<Range<u64>>> {
    match file.metadata() {
        Ok(metadata) if metadata.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Ok(metadata) if metadata.is_file() => Ok(Some(file.stream_position()?..metadata.len())),
        // A Windows console has no metadata.
        _ => Ok(None),
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.ended && !buffer.is_empty() {
            match self.file.read(buffer) {
                Ok(0) => self.ended = true,
                Ok(count) => return Ok(count),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::io("read", &self.name, &error).into()),
            }
        }
        Ok(0)
    }
}
