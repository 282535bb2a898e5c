//! Standard output, standard error, and files that must not replace anything unasked.

mod progress;
mod relay;
mod staged;

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ipcscope_model::printable;
use same_file::Handle;

pub use progress::Progress;
pub use relay::Relay;
pub use staged::Staged;

/// Whoever read standard output has closed it.
#[derive(Debug)]
pub struct Closed;

impl Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output is closed")
    }
}

/// Writes data to standard output.
pub fn emit(data: impl AsRef<[u8]>) -> Result<()> {
    let _way = progress::make_way(may_reach_terminal);
    emit_unseen(data.as_ref())
}

/// The same, ahead of a verdict. Piping to `head` must not make a failure pass.
pub fn emit_if_read(data: impl AsRef<[u8]>) -> Result<()> {
    emit(data).or_else(|error| error.downcast().map(|Closed| ()))
}

/// Whether standard output is a terminal, or a pipe to a program that may write to one.
fn may_reach_terminal() -> bool {
    let is_pipe = |stdout: Handle| stdout.as_file().stream_position().is_err();
    io::stdout().is_terminal() || Handle::stdout().is_ok_and(is_pipe)
}

/// Writes data that is not for a terminal to standard output, and leaves a progress bar be.
pub fn emit_unseen(data: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(data).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => bail!(Closed),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes a line of progress to standard error, if anyone is there.
pub fn tell(line: impl Display) {
    let _way = progress::make_way(|| true);
    relay::send(&format!("{}\n", printable(&line.to_string())));
}

/// The last part of `path`.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// A file that may be written. It is checked before the work begins, and created only once there is
/// something to write, so that a failure on the way loses nothing.
pub struct Destination {
    path: PathBuf,
    force: bool,
}

impl Destination {
    pub fn check(path: &Path, force: bool, inputs: &[PathBuf]) -> Result<Self> {
        let shown = path.display();
        // An input may be yet to be made, as a live trace's recording is.
        let absolute = |path| std::path::absolute(path).ok();
        // Comparing opens both, which waits for a named pipe's writer and then hangs up on it.
        let is_special = |path: &Path| path.exists() && !path.is_file();
        let is_input = !is_special(path)
            && inputs.iter().filter(|input| !is_special(input)).any(|input| {
                same_file::is_same_file(input, path)
                    .unwrap_or_else(|_| absolute(input.as_path()) == absolute(path))
            });
        ensure!(!is_input, "{shown} is also an input; choose another name");
        let is_stdout = path.is_file()
            && Handle::from_path(path)
                .is_ok_and(|file| Handle::stdout().is_ok_and(|stdout| file == stdout));
        let is_stdout = path == Path::new("-") || is_stdout;
        ensure!(!is_stdout, "{shown} is standard output, which has its own use; name a file");
        ensure!(!path.is_dir(), "{shown} is a folder; name a file");
        ensure!(
            force || !path.is_file(),
            "{shown} already exists; choose another name, or pass --force to replace it"
        );
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(
            folder.is_none_or(Path::is_dir),
            "the folder for {shown} does not exist; make it first"
        );
        // A device or a pipe has nothing to lose.
        Ok(Self { path: path.to_owned(), force: force || path.exists() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn create(&self) -> Result<File> {
        let file = if self.force { File::create(&self.path) } else { File::create_new(&self.path) };
        file.with_context(|| self.failure())
    }

    /// Fails unless a whole file can take its place, as none can a pipe's or a device's.
    pub fn check_replaceable(&self) -> Result<()> {
        let (path, shown) = (&self.path, self.path.display());
        ensure!(!path.exists() || path.is_file(), "{shown} is not a plain file; name one");
        Ok(())
    }

    /// Like [`create`](Self::create), but it is left as it is until all has been written.
    pub fn stage(&self) -> Result<Staged> {
        self.check_replaceable()?;
        Staged::new(&self.path, self.force)
    }

    /// A plain file gets all of `bytes`, or is left as it is.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if self.check_replaceable().is_err() {
            return self.create()?.write_all(bytes).with_context(|| self.failure());
        }
        let mut staged = self.stage()?;
        staged.write(bytes)?;
        staged.complete()
    }

    /// What to say when writing fails.
    pub fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}
