//! Pairing, on the events of a real recording.

use ipcscope_model::{Event, Kind, Stage};
use ipcscope_recording::Reader;
use ipcscope_trace::{Decoder, State, Trace};

use super::pairing::Pairing;
use super::row::{Message, Row};
use crate::flow::fate::Fate;
use crate::panels::event::subject;
use crate::travel::Position;

/// The rows of the calls recording, with `edit` applied to each event, and its last state.
fn paired(mut edit: impl FnMut(&State, &mut Event)) -> (Vec<Row>, State) {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/calls.mcap");
    let mut reader = Reader::new(std::fs::File::open(path).unwrap()).unwrap();
    let (mut decoder, mut trace) = (Decoder::new(reader.manifest()), Trace::new(reader.manifest()));
    let mut pairing = Pairing::default();
    let mut sink = |state: &State, event: &Event| {
        let (at, mut event) =
            (Position { event: state.events(), time_ns: event.time_ns }, event.clone());
        edit(state, &mut event);
        pairing.observe(state, at, &event, false);
    };
    while let Some(round) = reader.next_round().unwrap() {
        trace.push(decoder.decode(round), &mut sink);
    }
    trace.finish(&mut decoder, &mut sink);
    pairing.finish(trace.state());
    (pairing.rows, trace.state().clone())
}

fn messages(rows: &[Row]) -> impl Iterator<Item = &Message> {
    rows.iter().filter_map(Row::message)
}

#[test]
fn each_put_has_one_row_with_the_latency_of_its_get() {
    let (mut puts, mut gets) = (Vec::new(), Vec::new());
    let (rows, _) = paired(|_, event| match event.kind {
        Kind::Put => puts.extend(event.message),
        Kind::Get => gets.push((event.message, Some(event.core.into()), event.latency)),
        _ => {}
    });
    let mut shown = Vec::from_iter(rows.iter().filter_map(Row::id));
    [&mut shown, &mut puts].into_iter().for_each(|ids| ids.sort());
    assert_eq!(shown, puts);
    assert!(gets.len() > 100);
    for get in gets {
        assert!(messages(&rows).any(|it| (it.event.message, it.to, it.latency) == get), "{get:?}");
    }
}

#[test]
fn each_ask_and_its_answer_name_each_other() {
    let (rows, state) = paired(|_, _| {});
    let mut names = Vec::new();
    for (row, answer) in rows.iter().filter_map(|row| Some((row, row.message()?))) {
        let Some(exchange) = answer.exchange.filter(|_| answer.is_answer()) else { continue };
        let ask_row = rows.iter().find(|it| Some(it.at.event) == exchange.partner).unwrap();
        let ask = ask_row.message().unwrap();
        assert_eq!(ask.exchange.unwrap().partner, Some(row.at.event));
        assert_eq!(subject(&state, &ask.event), subject(&state, &answer.event));
        assert_eq!((ask.from, ask.to), (answer.to, answer.from));
        assert!(exchange.round_trip.unwrap().ns >= row.at.time_ns - ask_row.at.time_ns);
        assert_ne!(row.askers >> ask.from.unwrap() & 1, 0);
        names.extend(
            ask.event.message.and(answer.event.message).map(|_| subject(&state, &ask.event)),
        );
    }
    for name in ["status", "power", "heartbeat"] {
        assert!(names.contains(&name), "no `{name}` travels in its own messages: {names:?}");
    }
}

#[test]
fn an_ask_is_unanswered_only_if_no_gap_may_hide_its_answer() {
    let open = |in_place_of_answer| {
        let (rows, _) = paired(|state, event| {
            if matches!(event.kind, Kind::Call(Stage::Answer, _))
                && subject(state, event) == "power"
            {
                *event = Event::new(event.time_ns, event.core, in_place_of_answer);
            }
        });
        messages(&rows).filter(|it| it.exchange.is_some_and(|it| it.is_open)).count()
    };
    assert_ne!(open(Kind::Idle), 0);
    assert_eq!(open(Kind::Gap(1)), 0);
}

#[test]
fn a_tell_that_was_never_read_is_replaced_unless_it_is_the_newest() {
    let (rows, state) = paired(|_, _| {});
    let count = |fate| messages(&rows).filter(|it| it.fate == fate).count() as u64;
    let ends = state.ports().into_iter().flat_map(|port| port.ends);
    assert_eq!(count(Fate::Overwritten), ends.map(|end| end.overwritten_tells).sum::<u64>());
    assert_ne!(count(Fate::Overwritten), 0);
    assert_eq!(
        count(Fate::Waiting),
        state.channels.iter().filter_map(|it| it.depth()).sum::<u64>()
    );
}
