//! The framing of GDB's remote protocol.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// QEMU's own limit is 4 KiB.
const MAX_PACKET: u64 = 64 << 10;

/// Packets to and from QEMU.
///
/// Replies are not acknowledged: a pipe loses nothing, QEMU does not wait for it, and any byte
/// that reaches it while the cores run would stop them.
#[derive(Debug)]
pub(crate) struct Packets {
    input: Box<dyn Input>,
    replies: Receiver<String>,
}

pub(crate) trait Input: Write + Send + std::fmt::Debug + 'static {}

impl<T: Write + Send + std::fmt::Debug + 'static> Input for T {}

impl Packets {
    pub fn new(input: impl Input, output: impl Read + Send + 'static) -> Self {
        // A pipe cannot be read with a timeout, but a channel can. The thread ends with QEMU.
        let (sender, replies) = mpsc::sync_channel(1);
        thread::spawn(move || {
            let mut output = BufReader::new(output);
            while let Some(reply) = read_packet(&mut output)
                && sender.send(reply).is_ok()
            {}
        });
        Self { input: Box::new(input), replies }
    }

    pub fn send(&mut self, body: &str) -> io::Result<()> {
        let checksum = body.bytes().fold(0, u8::wrapping_add);
        let packet = format!("${body}#{checksum:02x}");
        self.input.write_all(packet.as_bytes())
    }

    /// Asks running cores to stop.
    pub fn interrupt(&mut self) -> io::Result<()> {
        self.input.write_all(b"\x03")
    }

    pub fn try_receive(&mut self) -> Option<String> {
        self.replies.try_recv().ok()
    }

    pub fn receive(&mut self, timeout: Duration) -> Result<String, RecvTimeoutError> {
        self.replies.recv_timeout(timeout)
    }
}

/// The next packet's body. Acknowledgements and checksums lie between packets and are skipped.
fn read_packet(output: &mut impl BufRead) -> Option<String> {
    let mut body = Vec::new();
    let mut output = output.take(MAX_PACKET);
    output.skip_until(b'$').ok()?;
    output.read_until(b'#', &mut body).ok()?;
    let body = body.strip_suffix(b"#")?;
    Some(String::from_utf8_lossy(body).into_owned())
}
