//! Finds each halt for reading in a core's own time.
//!
//! The ring was emptied during the halt, so the halt follows the last item of its round. It ends
//! before the core's time next moves, or else the time after that: the core may have been stopped
//! between reading its clock and writing the event.

use ipcscope_model::Pause;
use serde::{Deserialize, Serialize};

use super::item::{Item, Rare};

/// The halts whose ends have yet to show, oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Pauses(Vec<Unended>);

/// All the halts between two moves of the core's time.
#[derive(Clone, Serialize, Deserialize)]
struct Unended {
    /// The shortest of them, and all together at most.
    least_ns: u64,
    most_ns: u64,
    /// In ticks: the core's time before them, and its first after.
    before: i64,
    after: Option<i64>,
}

impl Pauses {
    /// The item for a halt that followed the core's `time`.
    pub fn begin(&mut self, Pause(least_us, most_us): Pause, time: i64) -> Item {
        let [least_ns, most_ns] = [least_us, most_us].map(|us| u64::from(us) * 1000);
        let same = self.0.last_mut().filter(|last| last.after.is_none());
        let is_repeat = same.is_some();
        match same {
            Some(last) => {
                last.least_ns = last.least_ns.min(least_ns);
                last.most_ns = last.most_ns.saturating_add(most_ns);
            }
            None => self.0.push(Unended { least_ns, most_ns, before: time, after: None }),
        }
        Item::rare(time, Rare::Pause { most_us, is_repeat })
    }

    /// Adds the ends that a round's `items` show.
    pub fn end_in(&mut self, items: &mut Vec<Item>, hz: u32) {
        let mut at = 0;
        while at < items.len() && !self.0.is_empty() {
            let (time, is_boot) = (items[at].time, items[at].is_boot());
            let has_ended =
                |it: &mut Unended| is_boot || it.after.is_some_and(|after| time > after);
            let ended = self.0.extract_if(.., has_ended).map(|it| it.end(time, hz));
            let mut news = Vec::from_iter(ended);
            if let Some(last) =
                self.0.last_mut().filter(|it| it.after.is_none() && time > it.before)
            {
                last.after = Some(time);
                news.extend(
                    (last.share_of(time - last.before, hz) == 0).then_some(Rare::PauseUnfelt),
                );
            }
            // A boot's time is on another scale than all before it.
            let (place, count) = (at + usize::from(is_boot), news.len());
            items.splice(place..place, news.into_iter().map(|rare| Item::rare(time, rare)));
            at += count + 1;
        }
    }
}

impl Unended {
    /// The most of a stretch that may have gone to it. A counter either stands still during a halt
    /// or counts all of it, so a stretch that is shorter than the halt has lost nothing.
    fn share_of(&self, ticks: i64, hz: u32) -> u64 {
        // With a tick for rounding, and an eighth for a clock that is slower than it says.
        let ns = nanos(ticks.saturating_add(1), hz);
        if ns >= self.least_ns - self.least_ns / 8 { ns } else { 0 }
    }

    fn end(self, time: i64, hz: u32) -> Rare {
        let after = self.after.unwrap_or(time);
        let [first, second] = [after - self.before, time - after].map(|it| self.share_of(it, hz));
        Rare::PauseEnd {
            cost_ns: first.saturating_add(second).min(self.most_ns),
            // Rounded up, so that the event which followed the halt does not fall within it.
            ago_ns: if second == 0 { nanos(time - after, hz).saturating_add(2) } else { 0 },
        }
    }
}

fn nanos(ticks: i64, hz: u32) -> u64 {
    let nanos = i128::from(ticks.max(0)) * 1_000_000_000 / i128::from(hz.max(1));
    u64::try_from(nanos).unwrap_or(u64::MAX)
}
