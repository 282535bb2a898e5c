//! Serving one core by asking another server, as for a program that has no agent to reach the host.

use core::time::Duration;

use super::{Client, Error, Failure, File, Files, Mode, Origin};
use crate::Board;

impl<'a, B: Board> Files for &'a Client<B> {
    type File = File<'a, B>;

    fn open(&mut self, path: &str, mode: Mode) -> Result<Self::File, Failure> {
        Client::open(self, path, mode).map_err(failure)
    }

    fn read(&mut self, file: &mut Self::File, bytes: &mut [u8]) -> Result<usize, Failure> {
        file.read(bytes).map_err(failure)
    }

    fn write(&mut self, file: &mut Self::File, bytes: &[u8]) -> Result<usize, Failure> {
        file.write(bytes).map_err(failure)
    }

    fn seek(&mut self, file: &mut Self::File, origin: Origin, offset: i32) -> Result<u32, Failure> {
        file.seek(origin, offset).map_err(failure)
    }

    fn close(&mut self, file: Self::File) -> Result<(), Failure> {
        file.close().map_err(failure)
    }

    fn input(&mut self) -> Result<Option<u8>, Failure> {
        let mut byte = [0];
        let len = self.read_line(&mut byte, Duration::ZERO).map_err(failure)?;
        Ok(byte[..len].first().copied())
    }

    fn print(&mut self, bytes: &[u8], is_complaint: bool) {
        if is_complaint { self.errors() } else { self.console() }.print(bytes);
    }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Failed(failure) => failure,
        Error::NoAnswer | Error::Channel(_) => Failure::Storage,
    }
}
