//! Bytes that several threads read, each at a place of its own.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::{lock, shelf};

/// A recording's bytes. Each clone reads from a position of its own.
#[derive(Clone)]
pub struct Source {
    medium: Arc<Medium>,
    position: u64,
}

enum Medium {
    Memory(Vec<u8>),
    File(Mutex<File>),
    /// What has been read from a pipe is copied to a temporary file, to be read again.
    Pipe {
        pipe: Mutex<Box<dyn Read + Send>>,
        copy: Source,
        copied: AtomicU64,
    },
}

impl Source {
    /// A file or a pipe, of which nothing has been read.
    pub fn file(file: File) -> io::Result<Self> {
        if file.metadata()?.is_file() {
            return Ok(Self::new(Medium::File(file.into())));
        }
        Self::pipe(Box::new(file))
    }

    /// Bytes that can be read only once.
    pub fn pipe(pipe: Box<dyn Read + Send>) -> io::Result<Self> {
        let copy = Self::file(shelf::temporary_file()?)?;
        Ok(Self::new(Medium::Pipe { pipe: Mutex::new(pipe), copy, copied: 0.into() }))
    }

    /// Bytes in memory.
    pub fn bytes(bytes: Vec<u8>) -> Self {
        Self::new(Medium::Memory(bytes))
    }

    fn new(medium: Medium) -> Self {
        Self { medium: Arc::new(medium), position: 0 }
    }

    /// `None` for a pipe.
    pub(crate) fn size(&self) -> Option<u64> {
        match &*self.medium {
            Medium::Memory(bytes) => Some(bytes.len() as u64),
            Medium::File(file) => lock(file).metadata().ok().map(|it| it.len()),
            Medium::Pipe { .. } => None,
        }
    }

    /// Only for a temporary file.
    pub(crate) fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<Blob> {
        let Medium::File(file) = &*self.medium else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        let mut file = lock(file);
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)?;
        Ok(self.blob(offset, bytes.len()))
    }

    pub(crate) fn blob(&self, offset: u64, len: usize) -> Blob {
        Blob { start: Self { position: offset, ..self.clone() }, len }
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match &*self.medium {
            Medium::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default().read(buffer),
            Medium::File(file) => {
                let mut file = lock(file);
                file.seek(SeekFrom::Start(offset))?;
                file.read(buffer)
            }
            Medium::Pipe { pipe, copy, copied } => {
                // Only a reader at the very end waits for the pipe.
                let is_at_end = || offset == copied.load(Ordering::Acquire);
                if let Some(mut pipe) = is_at_end().then(|| lock(pipe)).filter(|_| is_at_end()) {
                    let read = pipe.read(buffer)?;
                    copy.write_at(offset, &buffer[..read])?;
                    copied.fetch_add(read as u64, Ordering::Release);
                    return Ok(read);
                }
                let ready = copied.load(Ordering::Acquire).saturating_sub(offset);
                let len = ready.min(buffer.len() as u64) as usize;
                copy.read_at(offset, &mut buffer[..len])
            }
        }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.read_at(self.position, buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Start(position) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        self.position = position;
        Ok(position)
    }
}

/// A part of a source. A temporary file lasts until the last of its blobs is dropped.
#[derive(Clone)]
pub(crate) struct Blob {
    start: Source,
    pub len: usize,
}

impl Blob {
    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len(), start: Source::bytes(bytes) }
    }

    pub fn split_at(&self, len: usize) -> Option<(Self, Self)> {
        let rest = self.start.blob(self.start.position + len as u64, self.len.checked_sub(len)?);
        Some((Self { len, ..self.clone() }, rest))
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.len];
        self.start.clone().read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
