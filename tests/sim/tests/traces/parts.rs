//! The corners of chains, copies, ports and restarts, and firmware that makes no sense.

use fastrand::Rng;
use ipcscope_agent::{
    CallKind, ChannelKind, Class, Id, Name, Object, Phase, PortLane, Property, Resource, Spec,
    Tracer,
};
use ipcscope_export::{Report, write_jsonl};
use ipcscope_model::{Event, Kind, Manifest};
use ipcscope_sim::Counter;
use ipcscope_trace::{Activity, Custody, State};

use crate::script::trace;

/// Traces from reset what core 0 does as it boots.
pub fn once(mut firmware: impl FnMut(Tracer)) -> (Vec<Event>, State) {
    trace(Counter::shared(1_000_000), 0, 300, |now| match now.ms {
        0 => firmware(now.boot(0)),
        _ => now.tick(0),
    })
}

fn pool_and_channel(tracer: Tracer, kind: ChannelKind) -> (Id, Id) {
    let channel = Object::channel(1, Name::Copied("channel"), 4, 64).of_kind(kind);
    (tracer.create(Object::pool(1, Name::Copied("pool"), 8, 64)), tracer.create(channel))
}

fn messages(events: &[Event], kind: Kind) -> Vec<u64> {
    events.iter().filter(|it| it.kind == kind).map(|it| it.message.unwrap().get()).collect()
}

#[test]
fn a_chain_follows_its_head_until_it_is_split() {
    let (events, state) = once(|tracer| {
        let (pool, channel) = pool_and_channel(tracer, ChannelKind::Queue);
        let record = |spec, a, b| tracer.point(spec).record(a, b);
        let (put, get) = (Spec::put(channel).descriptors(pool, 8), Spec::get(channel));
        (0..4).for_each(|index| record(Spec::alloc(pool, 8), index, 0));
        (1..4).for_each(|index| record(Spec::chain((pool, 8), (pool, 8)), index, 0));
        record(put, 0, 0);
        record(get, 0, 0);
        record(Spec::split(pool, 8), 2, 0);
        record(put, 2, 0);
        (0..2).for_each(|index| record(Spec::free(pool, 8), index, 0));
    });
    assert_eq!(
        (messages(&events, Kind::Put), messages(&events, Kind::Free)),
        (vec![1, 5], vec![1, 1])
    );
    let last = state.pools[0].descriptors().nth(3).unwrap();
    assert!(matches!(last.custody, Custody::Queued(_)) && last.message.unwrap().get() == 5);
}

#[test]
fn a_copy_that_is_refused_leaves_the_original_with_its_writer() {
    let (events, state) = once(|tracer| {
        let (pool, channel) = pool_and_channel(tracer, ChannelKind::Dma);
        tracer.point(Spec::alloc(pool, 8)).record(0, 0);
        tracer.point(Spec::copy((pool, 8), (pool, 8))).record(1, 0);
        tracer.point(Spec::refuse(channel)).refuse(ipcscope_agent::Refusal::Full);
        tracer.point(Spec::free(pool, 8)).record(1, 0);
    });
    let original = state.pools[0].descriptors().next().unwrap();
    assert_eq!((original.custody, state.pools[0].in_use()), (Custody::Allocated(0), Some(1)));
    assert_eq!(messages(&events, Kind::Free), [original.message.unwrap().get()]);
}

#[test]
fn a_get_may_skip_far_or_take_a_tell_that_seemed_overwritten() {
    let (events, state) = once(|tracer| {
        let (_, port) = pool_and_channel(tracer, ChannelKind::Port);
        let lane = PortLane::Tell.lane(true);
        (0..30).for_each(|_| tracer.point(Spec::put(port).lane(lane)).record(0, 0));
        // A put is recorded before it can be seen.
        for number in [28, 29] {
            tracer.point(Spec::get(port).lane(lane).newest()).record_numbered(number, 0, 0);
        }
    });
    assert_eq!(messages(&events, Kind::Get), [29, 30]);
    let (port, channel) = (&state.ports()[0], &state.channels[0]);
    assert_eq!(
        (port.ends[0].overwritten_tells, channel.depth(), channel.depth_max),
        (28, Some(0), 1)
    );
}

#[test]
fn a_core_that_is_launched_again_starts_with_nothing_under_way() {
    let run = |attach_ms| {
        trace(Counter::shared(1_000_000), attach_ms, 1300, |now| match now.ms {
            0 => _ = now.boot(0),
            10 | 200 => {
                now.core(0, 0).point(Spec::launch(1)).milestone();
                let tracer = now.boot(1);
                let task = tracer.create(Object::task(1, Name::Copied("task"), 0));
                let call = tracer.create(Object::call(1, Name::Copied("call"), CallKind::Function));
                tracer.point(Spec::post(task)).record(0, 0);
                tracer.point(Spec::run(task)).record(1, 0);
                if now.ms == 10 {
                    tracer.point(Spec::post(task)).record(0, 0);
                    tracer.point(Spec::ask(call, 8)).ask(Phase::Asked, 0);
                }
            }
            100 => now.core(0, 0).point(Spec::finish(1)).set(7),
            // Pushes the launches out of the ring, if no host reads it.
            300 => {
                let mark = now.core(0, 0).point(Spec::mark(Id::unnamed(Class::Mark, 1), 9));
                (0..5000).for_each(|_| mark.record(0, 1));
            }
            ms => (0..if ms > 200 { 2 } else { 1 }).for_each(|core| now.tick(core)),
        })
    };
    for (_, state) in [run(0), run(1000)] {
        assert!(matches!(state.cores[1].activity(), Activity::Running(Some(_))));
        assert_eq!((state.cores[1].start.launches, state.task_queue(1)), (2, Some(vec![])));
        assert!(state.calls()[0].asks.pending.is_empty());
    }
}

#[test]
fn a_task_that_runs_before_the_first_sleep_has_its_time_if_sleep_would_have_been_seen() {
    for (attach_ms, expected_ns) in [(0, 5_000_000), (50, 0)] {
        let mut task = None;
        let (_, state) = trace(Counter::shared(1_000_000), attach_ms, 300, |now| match now.ms {
            0 => {
                let tracer = now.boot(0);
                tracer.point(Spec::idle());
                task = Some(tracer.create(Object::task(1, Name::Copied("task"), 0)));
            }
            1 | 6 => now.core(0, 0).point(Spec::run(task.unwrap())).record((now.ms == 1).into(), 0),
            _ => now.tick(0),
        });
        assert_eq!(state.cores[0].time(state.now_ns)[0].ns, expected_ns);
    }
}

#[test]
fn nonsense_in_the_new_words_breaks_nothing() {
    use ChannelKind::{Dma, Host, Io, Port, Queue, Virtual};
    for seed in 0..40 {
        let (mut rng, mut ids) = (Rng::with_seed(seed), Vec::new());
        let (events, state) = trace(Counter::shared(1_000_000), seed % 2 * 60, 200, |now| {
            if now.ms == 0 {
                (0..2).for_each(|core| _ = now.boot(core));
            }
            (0..2).for_each(|core| now.tick(core));
            let (tracer, key, name) =
                (now.core(rng.usize(..2), 1), rng.u32(1..4), Name::Copied("\x1b"));
            if now.ms < 8 || now.ms % 20 == 0 {
                let kind = [Queue, Virtual, Dma, Port, Io, Host][rng.usize(..6)];
                let objects = [
                    Object::channel(key, name, rng.u32(..3), 12).of_kind(kind),
                    Object::pool(key, name, 4, 4),
                    Object::grant(key, name, Resource::Memory, rng.u32(..), rng.u32(..)),
                    Object::entry(key, name, 200),
                ];
                ids.push(tracer.create(objects[rng.usize(..8).saturating_sub(4)]));
                ids.push(tracer.create(objects[1]));
            }
            for _ in 0..if now.ms % 50 == 49 { 500 } else { 8 } {
                let [one, other] = [(); 2].map(|()| ids[rng.usize(..ids.len())]);
                let lane = rng.u8(..2) * rng.u8(1..3) * 4;
                let specs = [
                    Spec::put(one).lane(lane).descriptors(other, 4).capture(12),
                    Spec::get(one).lane(lane).newest(),
                    Spec::copy((one, 4), (other, 4)),
                    Spec::chain((one, 4), (other, 4)),
                    Spec::split(one, 4),
                    Spec::ask(one, 8),
                    Spec::run(one),
                    Spec::post(one),
                    Spec::write(one),
                    Spec::finish(lane),
                ];
                let point = tracer.point(specs[rng.usize(..specs.len())]);
                point.capture(&[(); 12].map(|()| rng.u8(..4)));
                point.record(rng.u32(..5), rng.u32(..) >> rng.u32(..32));
                match rng.u8(..100) {
                    0 => tracer.describe(one, Property::Carrier(other)),
                    1 => tracer.describe(one, Property::Replies(other)),
                    2 => tracer.delete(one),
                    _ => {}
                }
            }
        });
        let mut text = Report::new(&Manifest::default(), &state, false).to_string().into_bytes();
        events.iter().for_each(|event| write_jsonl(&mut text, &state, event));
        assert!(events.len() > 100 && !text.contains(&0x1b), "seed {seed}");
    }
}
