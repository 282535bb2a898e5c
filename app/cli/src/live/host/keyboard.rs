//! The console's input, which is never waited for.

use std::collections::VecDeque;
use std::io::{self, BufRead, IsTerminal};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

use ipcscope_wire::io::Failure;
#[cfg(unix)]
use nix::sys::signal::{SigSet, Signal};

pub struct Keyboard {
    source: Source,
    unread: VecDeque<u8>,
}

enum Source {
    /// Lines without their endings.
    Typed(Receiver<String>),
    /// A thread that reads once each time that it is asked, and ends with the input.
    Standard { asks: Sender<()>, is_asked: bool, chunks: Receiver<Vec<u8>> },
}

impl Keyboard {
    pub fn typed(lines: Receiver<String>) -> Self {
        Self { source: Source::Typed(lines), unread: VecDeque::new() }
    }

    /// Standard input is left alone until the firmware reads, as it may be a script's own.
    pub fn standard_input() -> Self {
        let ((asks, asked), (send_chunk, chunks)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            // Reading the terminal from the background now fails, and does not stop the program.
            #[cfg(unix)]
            let _ = SigSet::from(Signal::SIGTTIN).thread_block();
            asked.iter().map_while(|()| read_chunk()).try_for_each(|chunk| send_chunk.send(chunk))
        });
        Self { source: Source::Standard { asks, is_asked: false, chunks }, unread: VecDeque::new() }
    }

    /// `None` at the end of the input.
    pub fn next_byte(&mut self) -> Result<Option<u8>, Failure> {
        if self.unread.is_empty() {
            match self.source.poll() {
                Ok(bytes) if !bytes.is_empty() => self.unread = bytes.into(),
                Ok(_) | Err(TryRecvError::Empty) => return Err(Failure::Later),
                Err(TryRecvError::Disconnected) => {}
            }
        }
        Ok(self.unread.pop_front())
    }
}

impl Source {
    fn poll(&mut self) -> Result<Vec<u8>, TryRecvError> {
        match self {
            Self::Typed(lines) => Ok((lines.try_recv()? + "\n").into()),
            Self::Standard { asks, is_asked, chunks } => {
                if !std::mem::replace(is_asked, true) {
                    _ = asks.send(());
                }
                chunks.try_recv().inspect(|_| *is_asked = false)
            }
        }
    }
}

/// `None` at the end of standard input, or if it cannot be read. Empty while a terminal is another
/// job's.
fn read_chunk() -> Option<Vec<u8>> {
    let mut stdin = io::stdin().lock();
    let Ok(chunk) = stdin.fill_buf().map(<[u8]>::to_vec) else {
        return stdin.is_terminal().then(Vec::new);
    };
    stdin.consume(chunk.len());
    Some(chunk).filter(|chunk| !chunk.is_empty())
}
