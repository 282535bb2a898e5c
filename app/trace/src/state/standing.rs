//! How each point stands, in terms that a trace which begins here could be told.

use ipcscope_model::setting::Checksum;
use ipcscope_model::{Payload, Tables};
use ipcscope_wire::record::{LineNote, Tally};
use ipcscope_wire::vocabulary::Op;

use super::{Blindness, Point, State, Subject};

pub(crate) struct Standing {
    pub counters: Counters,
    /// Whether what it traces is still there.
    pub exists: bool,
    pub is_filtered: bool,
    pub latest: Latest,
    /// What the stream has said of its next event.
    pub line: Option<LineNote>,
    pub payload: Option<Payload>,
    pub is_injected: bool,
    pub checksum: Option<Checksum>,
}

pub(crate) enum Counters {
    Sure(Tally),
    /// They held before a gap. The agent restates them if they moved in it.
    Doubtful(Tally),
    Unknown,
    /// It has counted nothing that is known to be there.
    Unused,
}

/// What its entry in the table would keep of its latest event.
#[derive(Clone, Copy)]
pub(crate) enum Latest {
    Time(Option<i64>),
    Value(Option<u32>),
}

impl Counters {
    pub fn tally(&self) -> Option<Tally> {
        if let Self::Sure(tally) | Self::Doubtful(tally) = self { Some(*tally) } else { None }
    }
}

impl State {
    /// By slot. `tables` are the core's latest.
    pub(crate) fn standings(&self, core: usize, tables: &Tables) -> Vec<Standing> {
        let is_whole = self.from_reset && self.era == 0;
        let points = self.points[core].iter().zip(&tables.points).enumerate();
        Vec::from_iter(points.map(|(slot, (point, entry))| {
            let Point { instance, count, .. } = *point;
            let tally = point.subject.and(point.next).map(|next| Tally {
                instance,
                count,
                skipped: next.wrapping_sub(count),
            });
            let counters = match tally {
                Some(tally) if point.doubtful && !point.filtered => Counters::Doubtful(tally),
                Some(tally) => Counters::Sure(tally),
                // The tables are ahead of its first event.
                None if is_whole && entry.filtered == 0 => {
                    Counters::Sure(Tally { instance: entry.instance, ..Tally::default() })
                }
                None if point.used && self.knows(point, entry.instance) => Counters::Unknown,
                None => Counters::Unused,
            };
            Standing {
                counters,
                exists: point.subject.is_some_and(|subject| !self.is_deleted(subject)),
                is_filtered: point.filtered,
                latest: self.latest_of(core, slot, point),
                line: point.lines.as_ref().and_then(|lines| lines.stated(point.source)),
                payload: point.capture.clone(),
                is_injected: point.injected,
                checksum: point.checksum,
            }
        }))
    }

    fn latest_of(&self, core: usize, slot: usize, point: &Point) -> Latest {
        let start = self.core_with_id(point.binding.key).map(|about| &self.cores[about].start);
        Latest::Time(match (point.op, point.subject) {
            (Some(Op::Write), Some(Subject::Context(id))) => {
                return Latest::Value(self.contexts[id.index()].variable.value);
            }
            (Some(Op::Finish), _) => {
                return Latest::Value(start.and_then(|it| it.exit_code()).map(|code| code as u32));
            }
            (Some(Op::Wait), _) => {
                self.waits(core).find(|it| usize::from(it.slot) == slot).map(|it| it.since_ns)
            }
            (Some(Op::Ask), Some(_)) => self.routes[point.record].asks().pending.pop(),
            (Some(Op::Notify), Some(Subject::Channel(id))) => {
                self.channels[id.index()].notified_at.map(|(time_ns, _)| time_ns)
            }
            (Some(Op::Launch), _) => start.and_then(|it| it.launched).map(|(_, time_ns)| time_ns),
            (Some(Op::Main), _) => start.and_then(|it| it.main_ns),
            (Some(Op::Alarm), _) => {
                start.and_then(|it| it.alarms.iter().find(|it| it.0 == core)).map(|it| it.1)
            }
            _ => None,
        })
    }

    /// How many events the core's latest gap lost, if its agent knew of that.
    pub(crate) fn latest_loss(&self, core: usize) -> Option<u32> {
        let spots = self.blind_spots.between(0, u64::MAX).filter(|spot| spot.core == core);
        let gaps = spots.filter_map(|spot| match spot.cause {
            Blindness::Gap(lost) => Some(lost),
            _ => None,
        });
        gaps.last().flatten().filter(|&lost| lost != 0)
    }

    /// Whether a halt, a fault or an injection may explain what begins now, or is being asked.
    pub(crate) fn is_recovering(&self) -> bool {
        let asks = self.routes.iter().flat_map(|route| route.asks().pending);
        self.is_disturbed(asks.fold(self.now_ns as i64, i64::min).max(0) as u64)
    }
}
