//! A file that a server holds open.

use core::mem::ManuallyDrop;

use ipcscope_wire::io::{Call, FILES, Request};

use super::client::request;
use super::{Client, Error, Failure, Mode, Origin};
use crate::Board;

/// An open file, from [`Client::open`]. Dropping it closes it.
pub struct File<'a, B: Board> {
    client: &'a Client<B>,
    number: u8,
}

impl<B: Board> Client<B> {
    /// Opens the server's file at `path`. A client has up to eight open.
    pub fn open(&self, path: &str, mode: Mode) -> Result<File<'_, B>, Error> {
        if path.len() > self.largest_body() {
            return Err(crate::Error::TooLong.into());
        }
        let is_free = |number: &u8| self.open_files.get() >> number & 1 == 0;
        let number = FILES.into_iter().find(is_free).ok_or(Failure::TooManyFiles)?;
        let open = Request { how: mode as u8, ..request(Call::Open, number) };
        self.ask(open, path.as_bytes(), &mut [])?;
        self.open_files.update(|open| open | 1 << number);
        Ok(File { client: self, number })
    }

    pub(super) fn read(&self, file: u8, bytes: &mut [u8]) -> Result<usize, Error> {
        let wanted = bytes.len().min(self.largest_body());
        let read = Request { amount: wanted as i32, ..request(Call::Read, file) };
        Ok(wanted.min(self.ask(read, &[], bytes)? as usize))
    }
}

impl<B: Board> File<'_, B> {
    /// Reads with one request, and says how much came. 0 is the end of the file.
    pub fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Error> {
        self.client.read(self.number, bytes)
    }

    /// Reads until `bytes` is full or the file ends, and says how much came.
    pub fn fill(&mut self, bytes: &mut [u8]) -> Result<usize, Error> {
        let mut len = 0;
        while len < bytes.len() {
            match self.read(&mut bytes[len..])? {
                0 => break,
                more => len += more,
            }
        }
        Ok(len)
    }

    /// Writes with one request, and says how much was written.
    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        let chunk = &bytes[..bytes.len().min(self.client.largest_body())];
        let written = self.client.ask(request(Call::Write, self.number), chunk, &mut [])?;
        Ok(chunk.len().min(written as usize))
    }

    /// Writes all of `bytes`, in as many requests as that takes.
    pub fn write_all(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        while !bytes.is_empty() {
            match self.write(bytes)? {
                0 => return Err(Failure::Storage.into()),
                written => bytes = &bytes[written..],
            }
        }
        Ok(())
    }

    /// Moves to `offset` from `origin`, and gives the new position.
    pub fn seek(&mut self, origin: Origin, offset: i32) -> Result<u32, Error> {
        let seek =
            Request { how: origin as u8, amount: offset, ..request(Call::Seek, self.number) };
        self.client.ask(seek, &[], &mut [])
    }

    /// As dropping it, and says whether that worked.
    pub fn close(self) -> Result<(), Error> {
        ManuallyDrop::new(self).give_up()
    }

    fn give_up(&self) -> Result<(), Error> {
        self.client.open_files.update(|open| open & !(1 << self.number));
        self.client.tell(request(Call::Close, self.number), &[]).map(drop)
    }
}

impl<B: Board> Drop for File<'_, B> {
    fn drop(&mut self) {
        _ = self.give_up();
    }
}
