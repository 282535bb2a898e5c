//! Channels that are deleted and made again.

use ipcscope_agent::{Class, Id, Name, Object, Spec, Tracer};
use ipcscope_sim::Counter;
use ipcscope_trace::State;

use crate::parts::once;
use crate::script::trace;

/// Makes a channel, and leaves `puts` messages in it.
fn make(tracer: Tracer, key: u32, name: &str, puts: u32) -> Id {
    let channel = tracer.create(Object::channel(key, Name::Copied(name), 8, 4));
    (0..puts).for_each(|_| tracer.point(Spec::put(channel)).record(0, 0));
    channel
}

/// Each one's name, how many were sent and how many wait, and whether it is deleted.
fn rows(state: &State) -> Vec<(&str, u64, u64, bool)> {
    let channels = state.channels.iter();
    channels.map(|it| (&*it.name, it.sent, it.depth().unwrap(), it.deleted)).collect()
}

#[test]
fn a_channel_that_moves_keeps_its_row_whatever_takes_its_old_place() {
    let (_, state) = once(|tracer| {
        tracer.delete(make(tracer, 1, "reply", 1));
        let moved = make(tracer, 2, "reply", 2);
        make(tracer, 1, "other", 4);
        tracer.point(Spec::get(moved)).record(0, 0);
    });
    assert_eq!(rows(&state), [("reply", 3, 1, false), ("other", 4, 4, false)]);
    assert_eq!((state.channels[0].received, state.channels[0].partial), (1, false));
}

#[test]
fn namesakes_that_exist_at_once_stay_apart() {
    let (_, state) = once(|tracer| {
        tracer.delete(make(tracer, 1, "reply", 1));
        make(tracer, 2, "reply", 2);
        make(tracer, 1, "reply", 4);
        make(tracer, 3, "reply", 5);
    });
    assert_eq!(
        rows(&state),
        [("reply", 3, 2, false), ("reply", 4, 4, false), ("reply", 5, 5, false)]
    );
}

#[test]
fn nothing_is_concluded_of_a_channel_whose_counters_were_used_again_in_a_gap() {
    let (_, state) = trace(Counter::shared(1_000_000), 0, 1900, |now| {
        let name = match now.ms {
            0 => return (0..2).for_each(|core| _ = now.boot(core)),
            10 => "before",
            100 => "hidden",
            101 => "next",
            1500 => "after",
            _ => return (0..2).for_each(|core| now.tick(core)),
        };
        if name == "hidden" {
            let mark = now.core(1, 0).point(Spec::mark(Id::unnamed(Class::Mark, 1), 9));
            (0..5000).for_each(|_| mark.record(0, 1));
        }
        let channel = make(now.core(0, 1), 1, name, 0);
        for us in (10..20).step_by(2) {
            now.core(0, us).point(Spec::put(channel)).record(0, 0);
            now.core(1, us + 1).point(Spec::get(channel)).record(0, 0);
        }
        now.core(0, 30).delete(channel);
    });
    let row = |name| {
        let channel = state.channels.iter().find(|channel| channel.name == name).unwrap();
        (channel.received, channel.depth_max, channel.partial)
    };
    assert_eq!(
        ["before", "hidden", "after"].map(row),
        [(5, 1, false), (0, 0, true), (5, 1, false)]
    );
}

#[test]
fn one_that_is_remade_without_end_keeps_its_totals_and_takes_no_more_memory() {
    let [fewer, more] = [1500, 3000].map(|times| {
        let (_, state) = trace(Counter::shared(1_000_000), 0, 15_100, |now| {
            let tracer = if now.ms == 0 { now.boot(0) } else { now.core(0, 0) };
            now.tick(0);
            if now.ms == 0 {
                make(tracer, 1, "lasting", 3);
            } else if now.ms % 5 == 0 && now.ms <= 5 * times {
                tracer.delete(make(tracer, 2, "job", 1));
            }
        });
        assert_eq!(rows(&state), [("lasting", 3, 3, false), ("job", times, 0, true)]);
        // The cores' trails have bounds of their own, which this does not reach.
        format!("{state:?}").len() - format!("{:?}", state.cores).len()
    });
    assert!(more < fewer + fewer / 20, "{fewer} and then {more}");
}
