//! A target whose blocks and tables say anything.

use std::time::Duration;

use bytemuck::{bytes_of_mut, cast_slice_mut};
use ipcscope_fuzz::{Rng, mutate, pick, run};
use ipcscope_model::{RunState, Tables};

use super::consumers::consume;
use super::samples::RECORDINGS;
use crate::support::rounds::Rounds;

fn spoil_tables(rng: &mut Rng, tables: &mut Tables) {
    let (part, place) = (rng.u8(..8), rng.f32());
    let used = |len: usize| (len as f32 * place) as usize;
    let (point, object) = (used(tables.points.len()), used(tables.objects.len()));
    let bytes = match part {
        0 | 1 => bytes_of_mut(&mut tables.status),
        2 => cast_slice_mut(tables.trap.as_mut_slice()),
        3..6 => tables.points.get_mut(point).map(bytes_of_mut).unwrap_or_default(),
        _ => tables.objects.get_mut(object).map(bytes_of_mut).unwrap_or_default(),
    };
    mutate::in_place(rng, bytes);
}

fn spoil(rng: &mut Rng, all: &mut Rounds) {
    if all.rounds.is_empty() {
        return;
    }
    let (at, core) = (rng.usize(..all.rounds.len()), rng.usize(..all.manifest.cores()));
    let from = if rng.bool() { at } else { 0 };
    match rng.u8(..16) {
        0 => mutate::rearrange(rng, &mut all.rounds),
        1 => all.manifest.from_reset ^= true,
        2 if rng.bool() => all.rounds[at].host_time = Duration::from_micros(mutate::number(rng)),
        2 => all.rounds[at].cores[core].position = mutate::number(rng),
        3 => {
            let drained = &mut all.rounds[at].cores[core];
            drained.run = *pick(rng, &[RunState::Halted, RunState::LockedUp, RunState::Unknown]);
            drained.behind = rng.bool();
        }
        4..9 => {
            let drained = all.rounds[from..].iter_mut().map(|round| &mut round.cores[core].bytes);
            let count = rng.usize(1..30);
            drained
                .filter(|it| !it.is_empty())
                .take(count)
                .for_each(|it| mutate::in_place(rng, it));
        }
        _ => {
            // The same in each reading, as a wild write would be.
            let (seed, count) = (rng.u64(..), *pick(rng, &[1, usize::MAX]));
            let readings =
                all.rounds[from..].iter_mut().filter_map(|it| it.cores[core].tables.as_mut());
            readings.take(count).for_each(|tables| spoil_tables(&mut Rng::with_seed(seed), tables));
        }
    }
}

#[test]
fn blocks_and_tables() {
    run(15, |rng| {
        let mut all = pick(rng, &RECORDINGS).clone();
        (0..1 << rng.u8(1..7)).for_each(|_| spoil(rng, &mut all));
        consume(rng, all);
    });
}
