//! Which events cannot have happened yet, for when timestamps alone do not give the order.

use ipcscope_wire::vocabulary::Op;

use super::{Channel, Custody, Point, State, Subject};
use crate::stream::Slot;

/// How strongly an event depends on one of another core's that has not been given out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    None,
    /// A numbered message would come before its predecessor, which may have been lost. Or a put's
    /// number has been used, so that either it or the other put is retracted.
    PerhapsTurn,
    /// A numbered message would come before its predecessor, with nothing lost.
    Turn,
    /// A get would come before its put, which may have been lost.
    PerhapsPut,
    /// The same with nothing lost, or an alloc would come before the descriptor's free.
    Sure,
}

impl State {
    #[inline]
    pub(crate) fn need(&self, core: usize, slot: Slot, a: u32) -> Need {
        let Some(point) = self.points[core].get(usize::from(slot)) else { return Need::None };
        match (point.op, point.subject, point.unpack(a)) {
            (Some(Op::Put | Op::Get), Some(Subject::Channel(id)), (Some(number), _)) => {
                self.need_in(&self.channels[id.index()], point, number)
            }
            (Some(Op::Alloc | Op::Copy), Some(Subject::Pool(id)), (_, index)) => {
                let pool = &self.pools[id.index()];
                let is_out = !matches!(pool.get(index).custody, Custody::Free | Custody::Unknown);
                if is_out && self.is_followed(pool, pool.get(index)) {
                    Need::Sure
                } else {
                    Need::None
                }
            }
            _ => Need::None,
        }
    }

    fn need_in(&self, channel: &Channel, point: &Point, number: u32) -> Need {
        let lane = channel.lanes.get(usize::from(point.binding.lane));
        let (next_put, puts_doubtful) = lane.map_or((0, false), |lane| (lane.next, lane.doubtful));
        let oldest =
            lane.and_then(|lane| lane.waiting.front()).map_or(number, |(oldest, _)| *oldest);
        let is_get = point.op == Some(Op::Get);
        let is_out_of_turn =
            if is_get { number.wrapping_sub(oldest) as i32 > 0 } else { number != next_put };
        if !channel.is_current(point.instance) {
            Need::None
        } else if is_get && number.wrapping_sub(next_put) as i32 >= 0 {
            if puts_doubtful || !self.has_writer(point) { Need::PerhapsPut } else { Need::Sure }
        } else if point.is_numbered() && !point.keeps_newest() && is_out_of_turn {
            let is_reused = !is_get && (number.wrapping_sub(next_put) as i32) < 0;
            if is_reused || channel.depth().is_none() { Need::PerhapsTurn } else { Need::Turn }
        } else {
            Need::None
        }
    }

    /// Whether any core traces the puts that `get` takes.
    pub(super) fn has_writer(&self, get: &Point) -> bool {
        let lane = |point: &Point| (point.binding.key, point.binding.lane);
        self.points
            .iter()
            .flatten()
            .any(|point| point.op == Some(Op::Put) && lane(point) == lane(get))
    }
}
