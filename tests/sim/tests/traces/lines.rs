//! Each event's line, whatever is lost, overwritten or filtered out around it.

use ipcscope_agent::{Class, Id, Layout, Line, Spec};
use ipcscope_model::{Kind, Place};
use ipcscope_sim::{Chip, Counter, Host, replay};

use crate::ms;
use crate::script::board;

const LINES: [(Line, u32); 3] = [
    (Line::caller(), line!()), //
    (Line::caller(), line!()),
    (Line::NONE, 0),
];

/// For each mark, its core, its true line and the line that the trace shows, or 0. Core 0 changes
/// its line now and then, and core 1 never does.
fn marks(seed: u64, attach_ms: u64, pause_ms: u64) -> Vec<(u8, u32, u32)> {
    let (mut random, mut which) = (fastrand::Rng::with_seed(seed), 0);
    let id = Id::unnamed(Class::Mark, 1);
    let mut board = board(Counter::shared(1_000_000), |now| {
        for core in 0..2 {
            if now.ms == 0 || random.u16(..2000) == 0 {
                now.boot(core);
            }
            now.tick(core);
            let tracer = now.core(core, 1);
            if random.u8(..50) == 0 {
                tracer.filter(id, random.u8(..3) == 0);
            }
            for _ in 0..if random.u8(..200) == 0 { 1500 } else { 2 } {
                which = if random.u8(..20) == 0 { random.usize(..3) } else { which };
                let (line, number) = LINES[if core == 0 { which } else { 0 }];
                tracer.point(Spec::mark(id, 15)).at(line).record(0, number);
            }
        }
    });
    if attach_ms != 0 {
        board.wait(ms(attach_ms));
    }
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(attach_ms + 700));
    board.wait(ms(pause_ms));
    host.drain_until(&mut board, ms(attach_ms + pause_ms + 1400));
    host.detach(&mut board);

    // There is no ELF, so this stands in for its constants.
    let readings = host.rounds.iter_mut().flat_map(|round| &mut round.cores);
    for tables in readings.filter_map(|core| core.tables.as_mut()) {
        let files = tables.points.iter().flat_map(|point| point.lines.files()).flatten();
        let place = Place { file: "lines.rs".into(), ..Place::default() };
        tables.symbols.places = files.map(|file| (file, place.clone())).collect();
    }
    let (events, state) = replay(&host.manifest, host.rounds);
    assert!(state.lost() > 0);
    Vec::from_iter(events.iter().filter_map(|event| {
        let Kind::Mark(truth) = event.kind else { return None };
        Some((event.core, truth, event.source.map_or(0, |id| state.sources[id.index()].line)))
    }))
}

#[test]
fn a_full_ring_a_filter_and_a_reset_hide_no_line() {
    for seed in 0..8 {
        assert_eq!(marks(seed, 0, 0).iter().find(|(_, truth, shown)| truth != shown), None);
    }
}

#[test]
fn what_was_overwritten_may_hide_one_of_several_lines_but_never_gives_a_wrong_one() {
    let marks = Vec::from_iter((0..8).flat_map(|seed| marks(seed, 500 * (seed % 2), 3000)));
    let differing = Vec::from_iter(marks.iter().filter(|(_, truth, shown)| truth != shown));
    assert!((1..marks.len() / 50).contains(&differing.len()), "{}", differing.len());
    assert_eq!(differing.iter().find(|(core, _, shown)| (*core, *shown) != (0, 0)), None);
}

#[test]
fn what_follows_an_older_agents_entry_is_not_taken_for_lines() {
    let has_lines = |layout| {
        let mut board = board(Counter::shared(1_000_000), |now| {
            if now.ms == 0 {
                now.boot(0).point(Spec::main(0)).at(Line::caller()).milestone();
            }
        });
        let mut host = Host::attach_with(&board, layout);
        host.drain_until(&mut board, ms(100));
        let tables = host.rounds.iter().find_map(|round| round.cores[0].tables.as_ref()).unwrap();
        assert_eq!(tables.points[0].count, 1);
        tables.points[0].lines.fallback().is_some()
    };
    assert!(has_lines(Chip::LAYOUT) && !has_lines(Layout { point_size: 0, ..Chip::LAYOUT }));
}
