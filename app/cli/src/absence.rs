//! Asks the chip why a core gives no events.

use ipcscope_link::Link;
use ipcscope_model::{Absence, RunState, Target};
use ipcscope_symbols::Constants;

/// How much of an absent core's code is compared with its ELF.
const COMPARED_BYTES: usize = 4 << 10;

/// `code` is that of an image which is the core's alone, with its name. `drained` is what a look
/// at its agent has shown.
pub fn diagnose(
    link: &mut Link,
    core: usize,
    code: Option<(Constants, String)>,
    drained: Option<Absence>,
) -> Absence {
    if drained == Some(Absence::Overwritten) {
        return Absence::Overwritten;
    }
    if let Some((constants, name)) = code
        && constants.are_in(link, core, COMPARED_BYTES).is_ok_and(|are_in| !are_in)
    {
        return Absence::NotLoaded(name);
    }
    let is_described = core < link.core_count();
    match link.run_state(core).unwrap_or_default() {
        RunState::Unknown if is_described => Absence::Off,
        _ if drained == Some(Absence::Unreachable) => Absence::Unreachable,
        RunState::Unknown => Absence::Undescribed,
        RunState::Halted => Absence::Halted,
        RunState::Running | RunState::LockedUp => Absence::NotStarted,
    }
}

/// The chip's cores that have no ELF, and whose vector table is not that of a core that has.
pub fn other_programs(link: &mut Link, given: &[usize]) -> Vec<usize> {
    let others = Vec::from_iter((0..link.core_count()).filter(|id| !given.contains(id)));
    if others.is_empty() {
        return others;
    }
    let known = Vec::from_iter(given.iter().filter_map(|&id| link.program_of(id)));
    let is_other = |id: &usize| link.program_of(*id).is_some_and(|it| !known.contains(&it));
    others.into_iter().filter(is_other).collect()
}
