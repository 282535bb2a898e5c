//! A pipe or a device, whose reader can give up waiting.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::stop::Stop;

const PIECE_BYTES: usize = 64 << 10;
/// How soon it notices that it should stop.
const NAP: Duration = Duration::from_millis(20);

/// A signal that is caught ends no read, so a thread of its own does the reading.
pub struct Pipe {
    pieces: Receiver<io::Result<Vec<u8>>>,
    piece: Cursor<Vec<u8>>,
    stop: Arc<OnceLock<Stop>>,
}

impl Pipe {
    /// It ends where it would have to wait, once there is a `stop` and that is set.
    pub fn new(mut file: File, stop: Arc<OnceLock<Stop>>) -> Self {
        let (send, pieces) = mpsc::sync_channel(1);
        // One that is still waiting at the program's end is left behind.
        std::thread::spawn(move || {
            let mut buffer = vec![0; PIECE_BYTES];
            loop {
                let piece = file.read(&mut buffer).map(|len| buffer[..len].to_vec());
                let has_more = piece.as_ref().is_ok_and(|piece| !piece.is_empty());
                if send.send(piece).is_err() || !has_more {
                    break;
                }
            }
        });
        Self { pieces, piece: Cursor::default(), stop }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            match self.pieces.recv_timeout(NAP) {
                Ok(piece) => self.piece = Cursor::new(piece?),
                Err(RecvTimeoutError::Timeout) if !self.stop.get().is_some_and(Stop::is_set) => {}
                Err(_) => break,
            }
        }
        self.piece.read(buffer)
    }
}
