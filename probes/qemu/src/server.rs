//! Serves a board's transfers to probes in other processes.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::chip::SharedChip;
use crate::host::socket::{UnixListener, UnixStream};
use crate::remote::Greeting;
use crate::transfer::{receive, send};

/// Accepts probes until it is dropped. Each has a thread, so one that stalls holds up no other.
#[derive(Debug)]
pub(crate) struct Server {
    socket: PathBuf,
    stopping: Arc<AtomicBool>,
}

impl Server {
    pub fn start(socket: &Path, chip: SharedChip, greeting: Greeting) -> io::Result<Self> {
        let listener = UnixListener::bind(socket)?;
        let stopping = Arc::new(AtomicBool::new(false));
        let server = Self { socket: socket.to_owned(), stopping: stopping.clone() };
        thread::spawn(move || {
            let streams = listener.incoming();
            let streams = streams.take_while(|_| !stopping.load(Ordering::Acquire));
            for stream in streams.flatten() {
                let (chip, greeting) = (chip.clone(), greeting.clone());
                thread::spawn(move || serve(stream, &chip, &greeting));
            }
        });
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Release);
        // Only a connection wakes the thread that waits for one.
        _ = UnixStream::connect(&self.socket);
    }
}

/// Returns when the probe leaves or talks nonsense.
fn serve(stream: UnixStream, chip: &SharedChip, greeting: &Greeting) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    send(stream.get_mut(), greeting)?;
    loop {
        let transfer = receive(&mut stream)?;
        let reply = chip.lock().carry(transfer);
        send(stream.get_mut(), &reply)?;
    }
}
