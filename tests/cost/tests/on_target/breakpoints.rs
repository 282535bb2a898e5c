//! Message breakpoints reach the function that a debugger stops in.

use bytemuck::{bytes_of, cast_slice};
use ipcscope_cost::script::{Action, Verb};
use ipcscope_cost::{Core, Firmware, breaks};
use ipcscope_wire::command::{Lease, Request};
use ipcscope_wire::setting::{Breakpoint, Comparison, Test, Tuning};
use ipcscope_wire::vocabulary::Class;

use crate::{CORES, TICK, player};

const READER: Lease = Lease::NONE.next_reader();

fn set(ops: u8, tests: &[Test]) -> Vec<Action> {
    let head = Breakpoint { number: 2, ops, spare: 0 };
    Action::command(Request::Break, 0, &[bytes_of(&head), cast_slice(tests)].concat()).collect()
}

/// How many of the messages -50 to 49, put on channel 0 after `prelude`, stop the core. Its point is
/// opened only then, unless the prelude does that.
fn stops(player: &Firmware, prelude: &[&[Action]]) -> usize {
    let start = [Action(Verb::Start, 0, 1000, 32), Action(Verb::Lease, 0, READER.0, 0)];
    let puts = (-50..50).flat_map(|value: i32| {
        [Action(Verb::Show, 0, value.cast_unsigned(), 0), Action(Verb::Record, 0, 0, 0)]
    });
    let script = start.into_iter().chain(prelude.concat()).chain([OPEN]).chain(puts);
    breaks(player, &Vec::from_iter(script.chain([Action(Verb::End, 0, 0, 0)]))).unwrap()
}

const OPEN: Action = Action(Verb::Open, 0, 1, 0);

/// From -3 to 6.
fn ten() -> Vec<Action> {
    let test = |comparison, value| Test::new(0, 2, true, comparison, value).unwrap();
    set(Breakpoint::PUT, &[test(Comparison::AtLeast, -3), test(Comparison::Less, 7)])
}

#[test]
fn each_message_that_passes_stops_the_core_whether_or_not_it_is_recorded() {
    let tuning = Tuning { class: Class::Channel as u8, flags: Tuning::MUTES, bytes: 0 };
    let mute: Vec<_> = Action::command(Request::Tune, 0, bytes_of(&tuning)).collect();
    let fill = [vec![OPEN], vec![Action(Verb::Record, 0, 0, 0); 1500]].concat();
    for core in CORES {
        let player = player(core, "");
        for situation in [&[][..], &mute, &fill] {
            assert_eq!(stops(&player, &[situation, &ten()]), 10, "{core:?}");
            assert_eq!(stops(&player, &[situation, &set(Breakpoint::PUT, &[])]), 100, "{core:?}");
        }
    }
}

#[test]
fn a_breakpoint_ends_when_it_is_replaced_or_cleared_or_its_reader_goes() {
    let player = player(Core::M4, "");
    let every = [vec![OPEN], set(Breakpoint::PUT, &[])].concat();
    assert_eq!(stops(&player, &[&every, &ten()]), 10);
    for end in [
        set(0, &[]),
        set(Breakpoint::GET, &[]),
        vec![Action(Verb::Lease, 0, READER.released().0, 0), TICK],
        vec![Action(Verb::Lease, 0, READER.next_reader().0, 0), TICK],
        vec![Action(Verb::Wait, 0, 1000 * Lease::SECONDS + 1, 0), TICK],
        vec![Action(Verb::Start, 0, 1000, 32)],
    ] {
        assert_eq!(stops(&player, &[&every, &end]), 0, "{end:?}");
    }
}
