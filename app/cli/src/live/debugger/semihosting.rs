//! Semihosting: the firmware's exit, and its writes to the console. Other calls fail.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
use ipcscope_link::Register;
use ipcscope_model::log::{Draft, Line};
use ipcscope_model::{Drained, Note};

use super::core::Core;
use crate::live::service::Bench;

const SYS_OPEN: u32 = 0x01;
const SYS_CLOSE: u32 = 0x02;
const SYS_WRITEC: u32 = 0x03;
const SYS_WRITE0: u32 = 0x04;
const SYS_WRITE: u32 = 0x05;
const SYS_EXIT: u32 = 0x18;
const SYS_EXIT_EXTENDED: u32 = 0x20;

/// The reason for an exit that is no error.
const APPLICATION_EXIT: u32 = 0x2_0026;
/// The name under which the console is opened, and the handle that it gets.
const CONSOLE: (&[u8], u32) = (b":tt", 1);
/// The most that one call writes.
const MAX_WRITE: u32 = 16 * 1024;
/// A text of unknown length may end where memory does, so it is read in aligned pieces of this size.
const PIECE: u32 = 32;

/// What a core has written.
#[derive(Default)]
pub struct Console {
    /// Since its last line ended.
    unfinished: Draft,
    /// Lines that wait for a round that began after they ended, each with the host's time then.
    ended: VecDeque<(Duration, String)>,
    has_warned: bool,
}

impl Console {
    /// Adds the lines that belong to the round at `host_time`, or all if it `may_be_last`.
    pub fn annotate(&mut self, host_time: Duration, may_be_last: bool, drained: &mut Drained) {
        if may_be_last {
            self.flush(host_time);
        }
        while let Some((_, text)) = self.ended.pop_front_if(|it| may_be_last || it.0 <= host_time) {
            drained.notes.push(Note::Log(Line { text, ..Line::default() }));
        }
    }

    fn write(&mut self, now: Duration, text: &[u8]) {
        self.ended.extend(text.iter().filter_map(|&byte| Some((now, self.unfinished.push(byte)?))));
    }

    fn flush(&mut self, now: Duration) {
        let text = self.unfinished.take();
        self.ended.extend((!text.is_empty()).then_some((now, text)));
    }
}

enum Call {
    Exit(i32),
    /// With what it returns.
    Write(Vec<u8>, u32),
}

pub struct Served {
    /// For [`Core::answer`].
    pub answer: (u32, u32),
    /// The status, if the call is to exit.
    pub exit: Option<i32>,
}

/// Serves the call that `core` has halted at. After a failure nothing has been done.
pub fn serve(core: &mut Core, bench: &Bench<'_>) -> Result<Served> {
    let (pc, operation, parameter) = core.ask(bench, |link, id| {
        Ok((
            link.register(id, Register::Pc)?,
            link.register(id, Register::FirstArgument)?,
            link.register(id, Register::SecondArgument)?,
        ))
    })?;
    let mut failure: Result<()> = Ok(());
    let call = decode(operation, parameter, |address, len| {
        let read = core.ask(bench, move |link, id| link.readable_bytes(id, address, len));
        read.map_err(|error| failure = Err(error)).ok()?
    });
    failure?;
    let result = match call {
        Some(Call::Exit(status)) => {
            core.console.flush(bench.probe.now());
            // It has no result, so that register stays as it is.
            return Ok(Served { answer: (pc, operation), exit: Some(status) });
        }
        Some(Call::Write(text, result)) => {
            core.console.write(bench.probe.now(), &text);
            result
        }
        None => {
            if !std::mem::replace(&mut core.console.has_warned, true) {
                let (core, served) = (core.label(bench), "only exit and writes to the console");
                let text = format!(
                    "Semihosting call {operation:#04x} of {core} fails: ipcscope serves {served}."
                );
                bench.notify(text, true);
            }
            u32::MAX
        }
    };
    Ok(Served { answer: (pc, result), exit: None })
}

/// `None` if the call is not served, or points at what cannot be read.
fn decode(
    operation: u32,
    parameter: u32,
    mut read: impl FnMut(u32, u32) -> Option<Vec<u8>>,
) -> Option<Call> {
    let mut block = |words: u32| Some(bytemuck::pod_collect_to_vec(&read(parameter, 4 * words)?));
    let block: Vec<u32> = match operation {
        SYS_OPEN | SYS_WRITE => block(3)?,
        SYS_EXIT_EXTENDED => block(2).unwrap_or(vec![0; 2]),
        SYS_CLOSE => block(1)?,
        _ => Vec::new(),
    };
    Some(match (operation, &block[..]) {
        (SYS_EXIT, _) => Call::Exit((parameter != APPLICATION_EXIT).into()),
        (SYS_EXIT_EXTENDED, &[APPLICATION_EXIT, status]) => Call::Exit(status.cast_signed()),
        (SYS_EXIT_EXTENDED, _) => Call::Exit(1),
        (SYS_OPEN, &[name, _, 3]) if read(name, 3)? == CONSOLE.0 => Call::Write(vec![], CONSOLE.1),
        (SYS_CLOSE, &[handle]) if handle == CONSOLE.1 => Call::Write(vec![], 0),
        (SYS_WRITEC, _) => Call::Write(read(parameter, 1)?, 0),
        (SYS_WRITE0, _) => {
            let skipped = parameter % PIECE;
            let starts = (parameter - skipped..=u32::MAX).step_by(PIECE as usize);
            let text = starts.map_while(|at| read(at, PIECE)).flatten();
            let text = text.skip(skipped as usize).take(MAX_WRITE as usize);
            Call::Write(text.take_while(|&byte| byte != 0).collect(), 0)
        }
        // It returns how much is left.
        (SYS_WRITE, &[handle, text, len]) if handle == CONSOLE.1 => {
            Call::Write(read(text, len.min(MAX_WRITE))?, len.saturating_sub(MAX_WRITE))
        }
        _ => return None,
    })
}
