//! What the host offers the firmware.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::mpsc::Sender;

use ipcscope_dashboards::Notice;
use ipcscope_wire::io::{Failure, Files, Mode, Origin};

use super::folder::{Folder, OpenFile};
use super::keyboard::Keyboard;

pub struct HostFiles {
    folder: Option<Folder>,
    keyboard: Keyboard,
    /// Gone once the user has been told how to allow files.
    notices: Option<Sender<Notice>>,
}

impl HostFiles {
    pub fn new(folder: Option<Folder>, keyboard: Keyboard, notices: Sender<Notice>) -> Self {
        Self { folder, keyboard, notices: Some(notices) }
    }

    fn folder(&mut self) -> Result<&mut Folder, Failure> {
        if self.folder.is_none()
            && let Some(notices) = self.notices.take()
        {
            let text = "The firmware was denied a file; --host-dir DIR lets it use those in DIR.";
            _ = notices.send(Notice { text: text.into(), is_error: true });
        }
        self.folder.as_mut().ok_or(Failure::Denied)
    }
}

/// Printing needs nothing here, since the console is read from the trace.
impl Files for HostFiles {
    type File = OpenFile;

    fn open(&mut self, path: &str, mode: Mode) -> Result<OpenFile, Failure> {
        self.folder()?.open_file(path.as_ref(), mode).map_err(failure)
    }

    fn read(&mut self, open: &mut OpenFile, bytes: &mut [u8]) -> Result<usize, Failure> {
        open.file.read(bytes).map_err(failure)
    }

    fn write(&mut self, open: &mut OpenFile, bytes: &[u8]) -> Result<usize, Failure> {
        self.folder()?.write(open, bytes).map_err(failure)
    }

    fn seek(&mut self, open: &mut OpenFile, origin: Origin, offset: i32) -> Result<u32, Failure> {
        let from = match origin {
            Origin::Start => Ok(0),
            Origin::Current => open.file.stream_position(),
            Origin::End => open.file.metadata().map(|metadata| metadata.len()),
        };
        let position = from.map_err(failure)?.checked_add_signed(offset.into());
        let position = position.and_then(|it| u32::try_from(it).ok()).ok_or(Failure::Invalid)?;
        open.file.seek(SeekFrom::Start(position.into())).map_err(failure)?;
        Ok(position)
    }

    fn input(&mut self) -> Result<Option<u8>, Failure> {
        self.keyboard.next_byte()
    }
}

fn failure(error: io::Error) -> Failure {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Failure::NotFound,
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => Failure::Denied,
        ErrorKind::InvalidInput | ErrorKind::InvalidFilename => Failure::Invalid,
        _ => Failure::Storage,
    }
}
