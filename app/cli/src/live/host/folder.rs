//! The folder of `--host-dir`. cap-std keeps every path inside it, whatever changes meanwhile.

use std::fs::File;
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cap_fs_ext::{MetadataExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, OpenOptions};
use ipcscope_wire::io::Mode;
use same_file::Handle;

/// The most that one trace adds to the folder.
const NEW_BYTES: u64 = 1 << 30;
const NEW_FILES: u64 = 4096;

pub struct Folder {
    dir: Dir,
    /// ipcscope's own files, which may be inside.
    in_use: Vec<PathBuf>,
    bytes_left: u64,
    files_left: u64,
}

pub struct OpenFile {
    pub file: File,
    appends: bool,
}

impl Folder {
    pub fn open(path: &Path, in_use: Vec<PathBuf>) -> Result<Self> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())
            .with_context(|| format!("cannot open the folder {} for --host-dir", path.display()))?;
        Ok(Self { dir, in_use, bytes_left: NEW_BYTES, files_left: NEW_FILES })
    }

    pub fn open_file(&mut self, path: &Path, mode: Mode) -> io::Result<OpenFile> {
        let (creates, appends) =
            (matches!(mode, Mode::Create | Mode::Append), mode == Mode::Append);
        let is_new = match self.dir.metadata(path) {
            // Merely opening a device or a FIFO has effects.
            Ok(metadata) if !metadata.is_file() => return Err(ErrorKind::PermissionDenied.into()),
            Ok(_) => false,
            Err(error) if creates && error.kind() == ErrorKind::NotFound => true,
            Err(error) => return Err(error),
        };
        let files_left = spend(self.files_left, is_new.into())?;
        let mut options = OpenOptions::new();
        options.read(!appends).write(mode != Mode::Read).append(appends).create(creates);
        // The path may be another thing by now. So this cannot wait, and what it opens is judged.
        let file = self.dir.open_with(path, options.nonblock(true))?;
        self.files_left = files_left;
        let (metadata, file) = (file.metadata()?, file.into_std());
        // A file with a second name may have that outside.
        let is_allowed = metadata.is_file()
            && (mode == Mode::Read || metadata.nlink() == 1 && !self.is_in_use(&file)?);
        if !is_allowed {
            return Err(ErrorKind::PermissionDenied.into());
        }
        if mode == Mode::Create {
            file.set_len(0)?;
        }
        Ok(OpenFile { file, appends })
    }

    /// A write far past the end counts the hole too.
    pub fn write(&mut self, open: &mut OpenFile, bytes: &[u8]) -> io::Result<usize> {
        let size = open.file.metadata()?.len();
        let start = if open.appends { size } else { open.file.stream_position()? };
        self.bytes_left =
            spend(self.bytes_left, (start + bytes.len() as u64).saturating_sub(size))?;
        open.file.write(bytes)
    }

    fn is_in_use(&self, file: &File) -> io::Result<bool> {
        let file = Handle::from_file(file.try_clone()?)?;
        // Looked up each time, as a build may have replaced one.
        let named = self.in_use.iter().filter(|path| path.is_file()).map(Handle::from_path);
        Ok(named.chain([Handle::stdout(), Handle::stderr()]).flatten().any(|own| own == file))
    }
}

fn spend(left: u64, amount: u64) -> io::Result<u64> {
    left.checked_sub(amount).ok_or(ErrorKind::QuotaExceeded.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_new_files_and_new_bytes_count_against_the_limits() {
        let temp = tempfile::tempdir().unwrap();
        let unlimited = Folder::open(temp.path(), Vec::new()).unwrap();
        let mut folder = Folder { bytes_left: 5, files_left: 1, ..unlimited };
        let mut write = |name: &str, mode, bytes: &[u8]| {
            let file = folder.open_file(name.as_ref(), mode);
            file.and_then(|mut file| folder.write(&mut file, bytes)).map_err(|error| error.kind())
        };
        assert_eq!(write("a", Mode::Create, b"1234"), Ok(4));
        assert_eq!(write("a", Mode::Update, b"abcde"), Ok(5));
        assert_eq!(write("a", Mode::Append, b"f"), Err(ErrorKind::QuotaExceeded));
        assert_eq!(write("b", Mode::Create, b""), Err(ErrorKind::QuotaExceeded));
        assert_eq!(std::fs::read(temp.path().join("a")).unwrap(), b"abcde");
        assert!(!temp.path().join("b").exists());
    }
}
