//! Holds a trace against what the firmware really did.

use std::collections::HashMap;

use ipcscope_model::{Event, Kind};
use ipcscope_trace::State;

use crate::traffic::{CHANNELS, Fact, Message, Traffic};

const OWN_CLOCKS_SLACK_NS: u64 = 5_000_000;

/// Pairs each event with its fact, counting back from the end, through gaps by their stated size.
pub fn align<'a>(events: &'a [Event], traffic: &'a Traffic) -> Vec<(&'a Event, &'a Fact)> {
    let mut left = traffic.facts.each_ref().map(Vec::len);
    let mut pairs = Vec::new();
    for event in events.iter().rev().filter(|event| event.kind != Kind::Boot) {
        let core = usize::from(event.core);
        if let Kind::Gap(lost) = event.kind {
            left[core] -= lost as usize;
        } else {
            left[core] -= 1;
            pairs.push((event, &traffic.facts[core][left[core]]));
        }
    }
    pairs.reverse();
    pairs
}

/// Everything that the trace says must be true, with times to within a tick if the cores share a clock.
pub fn assert_truthful(events: &[Event], state: &State, traffic: &Traffic, tick_ns: u64) {
    let has_own_clocks =
        events.iter().filter_map(|event| event.latency).any(|latency| latency.uncertainty_ns != 0);
    let slack_ns = if has_own_clocks { OWN_CLOCKS_SLACK_NS } else { tick_ns };
    assert!(events.is_sorted_by_key(|event| event.time_ns));
    let pairs = align(events, traffic);
    let origin = pairs.last().map_or(0, |(event, fact)| fact.ns as i64 - event.time_ns as i64);
    let (mut truths, mut puts) = (HashMap::new(), HashMap::new());
    for (event, fact) in pairs {
        let context = format_args!("{event:?}\nis not\n{fact:?}");
        assert_eq!(event.kind, fact.kind, "{context}");
        assert!((event.time_ns as i64 + origin).abs_diff(fact.ns as i64) <= slack_ns, "{context}");
        let Some(message) = fact.message else { continue };
        if let Some(id) = event.message {
            assert_eq!(
                *truths.entry(id).or_insert(message.id),
                message.id,
                "two messages are joined: {context}"
            );
        }
        assert!(
            event
                .channel
                .is_none_or(|id| state.channels[id.index()].name == CHANNELS[message.channel]),
            "{context}"
        );
        assert!(event.descriptor.is_none() || event.descriptor == message.descriptor, "{context}");
        assert!(event.len.is_none_or(|len| len == message.len), "{context}");
        assert!(
            event.payload.as_ref().is_none_or(|bytes| message.payload().starts_with(bytes)),
            "{context}"
        );
        if event.kind == Kind::Put {
            puts.insert(message.id, event.time_ns);
        }
        if let Some(latency) = event.latency {
            assert_eq!(latency.ns, event.time_ns - puts[&message.id], "{context}");
            let allowed = u64::from(latency.uncertainty_ns) + tick_ns;
            assert!(latency.ns.abs_diff(fact.ns - message.put_ns) <= allowed, "{context}");
        }
    }
}

/// Once the firmware is quiet, totals and depths must be exact whatever was lost.
pub fn assert_totals(state: &State, traffic: &Traffic) {
    for (name, truth) in CHANNELS.iter().zip(&traffic.totals) {
        let channel = state.channels.iter().find(|channel| channel.name == *name).unwrap();
        assert_eq!((channel.sent, channel.received), (truth.sent, truth.received), "{name}");
        assert_eq!(channel.depth(), Some(truth.sent - truth.received), "{name}");
    }
    let pooled = &traffic.totals[0];
    assert_eq!(state.pools[0].in_use(), Some((pooled.sent - pooled.received) as usize));
}

/// Only for a clock that is fine enough to order a put and a get on different cores.
pub fn assert_no_depth_is_invented(state: &State, traffic: &Traffic) {
    for (name, truth) in CHANNELS.iter().zip(&traffic.totals) {
        let channel = state.channels.iter().find(|channel| channel.name == *name).unwrap();
        assert!(channel.depth_max <= truth.depth_max, "{name} never held {}", channel.depth_max);
    }
}

/// The gets that are not paired although their puts are in the trace.
pub fn unpaired(events: &[Event], traffic: &Traffic) -> Vec<Message> {
    let pairs = align(events, traffic);
    let with = |kind| pairs.iter().filter(move |(event, _)| event.kind == kind);
    let puts: HashMap<_, _> =
        with(Kind::Put).map(|(event, fact)| (fact.message.unwrap().id, event.message)).collect();
    with(Kind::Get)
        .filter(|(event, fact)| {
            puts.get(&fact.message.unwrap().id).is_some_and(|put| *put != event.message)
        })
        .filter_map(|(_, fact)| fact.message)
        .collect()
}
