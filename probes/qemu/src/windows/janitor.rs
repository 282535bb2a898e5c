//! A job object, whose processes Windows ends however this one does.

use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command};
use std::{fs, io, ptr};

use tempfile::TempDir;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use super::checked;

/// Keeps a board's folder, and its QEMU. The folder is in the user's own temporary one, and stays
/// there if this process is killed.
#[derive(Debug)]
pub(crate) struct Janitor {
    job: OwnedHandle,
    folder: TempDir,
    uart_socket: Option<PathBuf>,
}

impl Janitor {
    /// `uart_path` is removed with the folder, unless something is there already.
    pub fn new(uart_path: Option<&Path>) -> io::Result<Self> {
        let unused = uart_path.filter(|path| path.symlink_metadata().is_err());
        let uart_socket = unused.map(path::absolute).transpose()?;
        Ok(Self { job: job()?, folder: TempDir::with_prefix("ipcscope-")?, uart_socket })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Starts a process that cannot outlive this one.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        // With a hidden console of its own, it hears no Ctrl-C.
        let mut child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
        // SAFETY: both handles are open.
        checked(unsafe {
            AssignProcessToJobObject(self.job.as_raw_handle(), child.as_raw_handle())
        })
        .inspect_err(|_| _ = child.kill())?;
        Ok(child)
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        _ = self.uart_socket.as_ref().map(fs::remove_file);
    }
}

fn job() -> io::Result<OwnedHandle> {
    // SAFETY: it needs no attributes and no name, and gives null or a handle that nobody else owns.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
    let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    // SAFETY: the pointer and the size are those of the struct that this class names.
    checked(unsafe {
        SetInformationJobObject(
            job.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        )
    })?;
    Ok(job)
}
