//! An emulated board that runs firmware for other processes to attach to.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use ipcscope_qemu::{Board, DebugEvent, Machine};

use crate::probe::Source;
use crate::reconnect::Route;
use crate::{Error, Link, ProbeOptions, chip};

/// A running board with no probe plugged in. It ends when this is dropped.
#[derive(Debug)]
pub struct Emulator {
    board: Board,
    selector: String,
    events: Receiver<DebugEvent>,
}

impl Emulator {
    /// Starts a board, loads `elfs` as [`Link::load`] does, and runs them.
    pub fn start(options: &ProbeOptions, elfs: &[&[u8]]) -> Result<Self, Error> {
        let chip = chip::find(options)?.name;
        if Machine::named(&chip).is_none() {
            let option = "`emulate`";
            return Err(Error::NotEmulated { option, chip });
        }
        if options.probe.is_some() {
            return Err(Error::EmulateWithProbe);
        }
        let mut link = Link::load_unread(options, elfs, |_| Ok(()))?;
        link.release_all()?;
        let (route, blows) = (link.route.take(), std::mem::take(&mut link.blows));
        drop(link);
        let Some(Route { source: Source::Started(mut board), .. }) = route else {
            unreachable!("an emulated chip with no probe gets a board")
        };
        board.schedule(blows);
        let events = board.events();
        let selector = board.serve()?.to_string();
        Ok(Self { board, selector, events })
    }

    /// The `--probe` value that reaches this board.
    pub fn selector(&self) -> &str {
        &self.selector
    }

    /// Waits up to `timeout` for the next thing that a debugger does to the board. The log begins
    /// once the firmware has started. Fails when the log is exhausted and QEMU has stopped.
    pub fn next_event(&self, timeout: Duration) -> Result<Option<DebugEvent>, Error> {
        let event = self.events.recv_timeout(timeout).ok();
        if event.is_none() {
            self.board.check()?;
        }
        Ok(event)
    }
}
