//! Holds a trace against firmware that numbers its messages from 0 at each boot.

use std::collections::HashMap;

use crate::support::Event;

/// What one core's puts or gets on one channel have shown.
#[derive(Default)]
struct Count {
    next: u64,
    /// How many of the core's events are said to be lost since the latest.
    lost: u64,
    /// The other core has been reset, or this one has under it, so that it may begin anywhere.
    is_adrift: bool,
}

/// Panics at a message that is out of order, unless a gap or a boot accounts for that. Gives the
/// numbers that were put on the first of `channels` and are missing.
pub fn missing(events: &[Event], channels: &[&str], may_drift: bool) -> Vec<u64> {
    let (mut counts, mut missing) = (HashMap::<(u8, &str, &str), Count>::new(), Vec::new());
    let (mut lost, mut puts) = (HashMap::<u8, u64>::new(), HashMap::new());
    for (index, event) in events.iter().enumerate() {
        let own = counts.iter_mut().filter(|((core, ..), _)| *core == event.core);
        match (&*event.kind, event.channel.as_deref()) {
            ("gap", _) => {
                own.for_each(|(_, count)| count.lost += event.lost.unwrap());
                *lost.entry(event.core).or_default() += event.lost.unwrap();
            }
            ("boot", _) => {
                own.for_each(|(_, count)| (count.next, count.is_adrift) = (0, may_drift))
            }
            (kind @ ("put" | "get"), Some(channel)) if channels.contains(&channel) => {
                let count = counts.entry((event.core, kind, channel)).or_insert_with(|| Count {
                    lost: lost.get(&event.core).copied().unwrap_or(0),
                    ..Count::default()
                });
                // A get that could not be paired with its put has no payload.
                let Some(number) = event.words().first().copied().map(u64::from) else {
                    count.lost += 1;
                    continue;
                };
                let before = &events[index.saturating_sub(6)..=index];
                assert!(
                    count.is_adrift || (count.next..=count.next + count.lost).contains(&number),
                    "{number} came where {} was due, with {} lost: {before:#?}",
                    count.next,
                    count.lost
                );
                if (kind, channel) == ("put", channels[0]) {
                    missing.extend(count.next..number);
                }
                *count = Count { next: number + 1, ..Count::default() };
                let put = event.message.map(|message| *puts.entry(message).or_insert(number));
                assert!(put.is_none_or(|put| put == number), "paired with {put:?}: {before:#?}");
            }
            _ => {}
        }
    }
    missing
}
