//! Printing, and reading what the user types.

use core::fmt;
use core::time::Duration;

use ipcscope_wire::io::{Call, console};

use super::client::request;
use super::{Client, Error, Failure};
use crate::Board;
use crate::wait::{Timeout, sleep_until};

/// How often a server with no input yet is asked again.
const POLL_PERIOD: Duration = Duration::from_millis(100);

/// Where a client prints. Printing never fails: once the server has left a request unanswered, text
/// is sent without waiting, and may be dropped, until the server is heard again.
pub struct Console<'a, B: Board> {
    client: &'a Client<B>,
    file: u8,
}

impl<B: Board> Client<B> {
    /// The console's output, for `write!`.
    pub fn console(&self) -> Console<'_, B> {
        Console { client: self, file: console::OUTPUT }
    }

    /// The same for complaints.
    pub fn errors(&self) -> Console<'_, B> {
        Console { client: self, file: console::ERRORS }
    }

    /// Reads input up to and with a newline, and says how much came. 0 is the end of the input.
    ///
    /// There is no newline if `line` filled up, or if the input or `timeout` ended first. With
    /// nothing typed by then, it fails with [`Failure::Later`].
    pub fn read_line(&self, line: &mut [u8], timeout: Duration) -> Result<usize, Error> {
        let (mut len, mut timeout) = (0, Timeout::start::<B>(timeout));
        while len < line.len() && !line[..len].ends_with(b"\n") {
            match self.read(console::INPUT, &mut line[len..]) {
                Ok(more @ 1..) => len += more,
                Err(Error::Failed(Failure::Later)) if !timeout.has_passed::<B>() => {
                    let mut pause = Timeout::start::<B>(POLL_PERIOD);
                    sleep_until::<B>(|| pause.has_passed::<B>() || timeout.has_passed::<B>());
                }
                Err(error) if len == 0 => return Err(error),
                _ => break,
            }
        }
        Ok(len)
    }
}

impl<B: Board> Console<'_, B> {
    /// Prints bytes, which need not be whole characters.
    pub fn print(&self, bytes: &[u8]) {
        for chunk in bytes.chunks(self.client.largest_body()) {
            _ = self.client.tell(request(Call::Write, self.file), chunk);
        }
    }
}

impl<B: Board> fmt::Write for Console<'_, B> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.print(text.as_bytes());
        Ok(())
    }

    fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) -> fmt::Result {
        let mut gathered = Gathered { console: self, bytes: [0; _], len: 0 };
        let result = fmt::write(&mut gathered, arguments);
        gathered.flush();
        result
    }
}

/// Formatting gives many short pieces, each of which would otherwise cost a round trip.
struct Gathered<'a, B: Board> {
    console: &'a Console<'a, B>,
    bytes: [u8; 120],
    len: usize,
}

impl<B: Board> Gathered<'_, B> {
    fn flush(&mut self) {
        self.console.print(&self.bytes[..core::mem::take(&mut self.len)]);
    }
}

impl<B: Board> fmt::Write for Gathered<'_, B> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            if self.len == self.bytes.len() {
                self.flush();
            }
            self.bytes[self.len] = byte;
            self.len += 1;
        }
        Ok(())
    }
}
