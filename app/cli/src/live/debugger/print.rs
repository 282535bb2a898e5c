//! What a headless trace tells standard error in place of the screen.

use ipcscope_model::control::{Halted, Watch};
use ipcscope_model::stack::Row;

use crate::output::tell;

const REGISTERS_IN_A_ROW: usize = 4;
/// How many lines of source are printed on each side.
const CONTEXT: u32 = 3;

pub fn halted(Halted { registers, backtrace, sources, .. }: &Halted) {
    tell("Registers:");
    for row in registers.chunks(REGISTERS_IN_A_ROW) {
        tell(String::from_iter(
            row.iter().map(|(name, value)| format!("{name:>10} {value:#010x}")),
        ));
    }
    tell("Backtrace:");
    backtrace.lines().iter().for_each(|line| tell(format_args!("    {line}")));

    let is_own = |row: &Row| matches!(row, Row::Frame(frame) if !frame.is_library);
    let Some(source) = sources.get(backtrace.rows.iter().position(is_own).unwrap_or(0)) else {
        return;
    };
    tell("Source:");
    source.caveat.iter().for_each(|caveat| tell(format_args!("    ({caveat})")));
    for (number, text) in source.lines.iter().filter(|it| source.line.abs_diff(it.0) <= CONTEXT) {
        let mark = if *number == source.line { '>' } else { ' ' };
        tell(format!("  {mark} {number:4} | {text}").trim_end());
    }
}

pub fn watches(heading: &str, watches: &[Watch]) {
    if !watches.is_empty() {
        tell(heading);
    }
    for Watch { name, core, value, .. } in watches {
        let is_alone = watches.iter().filter(|other| other.name == *name).count() == 1;
        let whose = if is_alone { String::new() } else { format!(" (core {core})") };
        match value {
            Ok(value) => tell(format_args!("    {name}{whose} = {value}")),
            Err(cause) => tell(format_args!("    {name}{whose} is not known: {cause}")),
        }
    }
}
