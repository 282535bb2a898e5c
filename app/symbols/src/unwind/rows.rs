//! A stack's frames as the rows of a backtrace: named, with recursion folded, and bounded.

use ipcscope_model::Place;
use ipcscope_model::stack::{Backtrace, Frame, Row};

use super::walk::Step;
use crate::Elf;

/// The most functions that are seen to call each other in a ring.
const MAX_PERIOD: usize = 16;
/// Fewer rounds than this are easier to read in full.
const MIN_ROUNDS: usize = 4;
/// How many of the outermost rows are kept of too many.
const OUTERMOST_ROWS: usize = Backtrace::MAX_ROWS / 4;

/// Some frames that come one or more times in a row.
type Run<'a> = (&'a [Step], usize);

pub(super) fn of(elf: &Elf, steps: &[Step]) -> Vec<Row> {
    let runs = fold(steps);
    let mut runs = runs.iter();
    let mut rows = Vec::new();
    // Names are slow to find, so only those that are shown are looked up.
    while rows.len() < Backtrace::MAX_ROWS - 2 * OUTERMOST_ROWS
        && let Some(run) = runs.next()
    {
        rows.extend(name(elf, *run));
    }
    let mut outermost = Vec::new();
    while outermost.len() < OUTERMOST_ROWS
        && let Some(run) = runs.next_back()
    {
        outermost.splice(..0, name(elf, *run));
    }
    let omitted: usize = runs.map(|(steps, rounds)| steps.len() * rounds).sum();
    rows.extend((omitted > 0).then_some(Row::Omitted(omitted as u32)));
    rows.append(&mut outermost);
    rows.truncate(Backtrace::MAX_ROWS);
    rows
}

fn fold(mut steps: &[Step]) -> Vec<Run<'_>> {
    let mut runs = Vec::new();
    while !steps.is_empty() {
        let rounds = |period| {
            let ring = steps.get(..period)?;
            Some((ring, steps.chunks(period).take_while(|round| *round == ring).count()))
        };
        let mut rings = (1..=MAX_PERIOD).filter_map(rounds);
        let run = rings.find(|(_, rounds)| *rounds >= MIN_ROUNDS).unwrap_or((&steps[..1], 1));
        steps = &steps[run.0.len() * run.1..];
        runs.push(run);
    }
    runs
}

fn name(elf: &Elf, (steps, rounds): Run<'_>) -> Vec<Row> {
    let mut rows = Vec::new();
    for step in steps {
        match *step {
            Step::At(address) => rows.extend(frames(elf, address).map(Row::Frame)),
            Step::Exception(exception) => rows.push(Row::Exception(exception)),
            Step::Trap(cause) => rows.push(Row::Trap(cause)),
            Step::Lost => rows.push(Row::Lost),
        }
    }
    if rounds > 1 {
        rows.push(Row::Repeated { rows: rows.len() as u32, times: rounds as u32 - 1 });
    }
    rows
}

fn frames(elf: &Elf, address: u32) -> impl Iterator<Item = Frame> {
    let known = elf.frames(address).into_iter().map(|frame| {
        (frame.place, frame.is_library || frame.path.as_deref().is_some_and(is_downloaded))
    });
    let mut known: Vec<_> = known.collect();
    if known.is_empty() {
        let (file, function) = (format!("{address:#010x}"), elf.label(address));
        known.push((Place { file, line: 0, function }, false));
    }
    let outermost = known.len() - 1;
    known.into_iter().enumerate().map(move |(index, (place, is_library))| {
        let Place { file, line, function } = place;
        Frame { address, function, file, line, is_inlined: index < outermost, is_library }
    })
}

/// Whether a source file is in one of Cargo's caches.
fn is_downloaded(path: &str) -> bool {
    let path = path.replace('\\', "/");
    path.contains("/registry/src/") || path.contains("/git/checkouts/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_that_call_each_other_in_a_ring_are_folded() {
        let addresses = [&[1][..], &[2, 3].repeat(50), &[2, 4, 4, 4, 5]].concat();
        let steps: Vec<_> = addresses.into_iter().map(Step::At).collect();
        let runs: Vec<_> =
            fold(&steps).iter().map(|(ring, rounds)| (ring.len(), *rounds)).collect();
        assert_eq!(runs, [(1, 1), (2, 50), (1, 1), (1, 1), (1, 1), (1, 1), (1, 1)]);
    }
}
