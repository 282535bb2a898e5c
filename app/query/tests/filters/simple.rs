//! The filters that an agent tests by itself.

use ipcscope_model::{Event, Kind};
use ipcscope_query::{NotSimple, Truth};

use crate::world::{STATE, channel, filter, put};

#[test]
fn the_agent_stops_at_just_the_messages_that_the_host_matches() {
    let mut rng = fastrand::Rng::with_seed(4);
    for (name, len, rest) in [
        ("control", 2, "put"),
        ("control", 2, "(put or get) and core == 1"),
        ("control", 2, "get and core != dsp and payload == SetGain"),
        ("control", 2, "payload != Mute and not put and not retract"),
        ("control", 2, "payload.db >= -1 and (payload.db < 2 and payload == SetGain)"),
        ("audio", 20, "put and payload.id > 0xffff and payload.samples[1] < 0"),
        ("audio", 20, "payload.retry == 2"),
        ("audio", 20, "payload.retry != Some"),
        ("audio", 20, "payload.mode == Off and payload.urgent == true"),
        ("audio", 20, "payload.mode <= 0"),
        ("echo", 4, "payload[3] == 255"),
    ] {
        let mut filter = filter(&format!("channel == {name} and {rest}"));
        let simple = filter.simple(&STATE).unwrap_or_else(|why| panic!("{filter}: {why:?}"));
        assert_eq!(simple.channel, channel(name));
        let mut stops = 0;
        for _ in 0..2000 {
            let message = Vec::from_iter((0..len).map(|_| rng.choice([0, 1, 2, 0xff]).unwrap()));
            let (is_put, core, condition) = (rng.bool(), rng.u8(..2), &simple.condition);
            let kind = if is_put { Kind::Put } else { Kind::Get };
            let host = filter.test(&STATE, &Event { kind, core, ..put(name, &message, len) });
            let agent = simple.cores.contains(&core.into())
                && if is_put { condition.at_put } else { condition.at_get }
                && condition.tests.iter().all(|test| test.holds(&message[test.offset.into()..]));
            assert!(host == agent.into() || host == Truth::Unknown, "{filter} on {message:?}");
            stops += usize::from(host == Truth::Yes);
        }
        assert!(stops > 10, "{filter}");
    }
}

#[test]
fn anything_more_is_left_to_the_host() {
    for text in [
        "put",
        "channel == control",
        "(put or free) and channel == control",
        "retract and channel == control",
        "put and channel ~ control",
        "put and channel != control",
        "get and channel == control and latency > 1ms",
        "injected and channel == control",
        "channel == control and (payload.db == 1 or payload.db == 2)",
        "channel == control and not payload.db == 1 and put",
        "channel == control and payload ~ Set*",
        "channel == control and payload == hex:0001",
        "channel == audio and payload.ratio > 1",
        "channel == audio and payload.lane == 1",
        "channel == audio and payload.id > -1",
        "channel == audio and payload.id > 1 and payload.id < 9 and payload.retry == 1 and payload[9] == 0",
    ] {
        assert!(matches!(filter(text).simple(&STATE), Err(NotSimple::Because(_))), "{text}");
    }
    assert_eq!(filter("put and channel == later").simple(&STATE), Err(NotSimple::Yet));
}
