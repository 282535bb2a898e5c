//! Channels that are deleted and made again.

use ipcscope_agent::{Id, Name, Object, Spec, Tracer};
use ipcscope_trace::State;

use crate::parts::once;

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
