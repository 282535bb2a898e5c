//! Which rules an event concerns, so that its cost does not grow with the others.

use ipcscope_model::Kind;

use super::rule::Rule;
use crate::kinds::Kinds;
use crate::name::Named;
use crate::node::Case;
use crate::outline::Outline;
use crate::truth::{Reading, Truth};

pub const UNTESTED: [Truth; 2] = [Truth::Unknown; 2];

#[derive(Clone, Copy, Debug)]
pub struct Concern {
    pub rule: u32,
    /// What its filters say of all events of the kind and the channel. If that is unknown, each
    /// must be tested.
    pub truths: [Truth; 2],
}

/// Worked out once for each kind of event on each channel.
#[derive(Clone, Debug, Default)]
pub struct Dispatch(Vec<Option<Box<[Concern]>>>);

impl Dispatch {
    /// For an event that raised no finding but a trap.
    #[inline]
    pub fn concerns(&mut self, rules: &[Rule], case: &Case<'_>) -> &[Concern] {
        // A name may yet be learnt, so a channel without one has no row of its own.
        let (row, channel) = match case.channel() {
            Reading::Absent => (0, Reading::Absent),
            Reading::Known(id) if Named::Channel.is_described(case.state, id.index()) => {
                (2 + id.index(), Reading::Known(id.index()))
            }
            _ => (1, Reading::Unknown),
        };
        let index = row * Kinds::COUNT + case.kind.first();
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        self.0[index].get_or_insert_with(|| work_out(rules, case, channel))
    }
}

#[cold]
fn work_out(rules: &[Rule], case: &Case<'_>, channel: Reading<usize>) -> Box<[Concern]> {
    let may_be_finding = matches!(case.event.kind, Kind::Trap(_));
    let outline = Outline { kinds: case.kind, channel, may_be_finding, ..Outline::ANY };
    let concerns = (0..).zip(rules).map(|(index, rule)| Concern {
        rule: index,
        truths: rule.filters().map(|filter| {
            filter.map_or(Truth::No, |filter| filter.test_outline(case.state, &outline))
        }),
    });
    concerns.filter(|concern| concern.truths != [Truth::No; 2]).collect()
}
