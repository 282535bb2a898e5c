//! Looks into a halted core: its registers, its calls and their source.

use anyhow::Result;
use ipcscope_link::Link;
use ipcscope_model::control::{Cause, Halted, Source, Stop};
use ipcscope_model::setting::BREAK_SYMBOL;
use ipcscope_model::stack::{Frame, Row};
use ipcscope_symbols::Elf;

use super::core::Core;
use super::images::elf;
use super::source::Sources;
use crate::live::service::Bench;

/// Which of the innermost frames to leave out of a backtrace.
#[derive(Clone, Copy)]
pub enum Hide {
    Nothing,
    /// Functions that are inlined at the very start of the line or the function that was asked for.
    Rows(usize),
    /// All between the firmware's put or get and the agent's stop.
    Plumbing,
}

pub fn inspect(core: &Core, bench: &mut Bench<'_>, cause: Cause, hide: Hide) -> Result<Halted> {
    let registers = core.ask(bench, Link::registers)?;
    let elf = elf(&bench.firmware, core.index);
    let mut backtrace = elf.backtrace(&registers, &mut bench.probe, core.id);
    let is_own = |row: &Row| !matches!(row, Row::Frame(frame) if is_plumbing(frame));
    let hidden = match hide {
        Hide::Nothing => 0,
        Hide::Rows(rows) => rows.min(backtrace.rows.len()),
        Hide::Plumbing => backtrace.rows.iter().position(is_own).unwrap_or(0),
    };
    backtrace.rows.drain(..hidden);

    let mut files =
        Sources::new(bench.firmware.paths().nth(core.index), bench.firmware.built_at(core.index));
    let source = |row: &Row| match row {
        Row::Frame(frame) => {
            files.around(path(elf, frame).as_deref(), frame.line, frame.is_library)
        }
        _ => Source::default(),
    };
    let sources = backtrace.rows.iter().map(source).collect();
    let backtrace = backtrace.printable();
    let own = backtrace.frames().find(|frame| !frame.is_library).or(backtrace.frames().next());
    let place = own.map(|frame| Frame { is_inlined: false, ..frame.clone() }.to_string());
    Ok(Halted { core: core.index, stop: Stop { cause, place }, registers, backtrace, sources })
}

pub fn register(registers: &[(String, u32)], name: &str) -> Option<u32> {
    registers.iter().find(|(own, _)| own == name).map(|(_, value)| *value)
}

fn is_plumbing(frame: &Frame) -> bool {
    let is_ours = |name: &str| {
        let mut paths = name.split([' ', '<', '&']);
        name == BREAK_SYMBOL
            || paths.find(|it| !it.is_empty()).is_some_and(|it| it.starts_with("ipcscope_"))
    };
    frame.is_library || frame.function.as_deref().is_some_and(is_ours)
}

/// A backtrace may be recorded, so it has only the end of each path.
fn path(elf: &Elf, frame: &Frame) -> Option<String> {
    elf.frames(frame.address).into_iter().find(|full| full.place == frame.place())?.path
}
