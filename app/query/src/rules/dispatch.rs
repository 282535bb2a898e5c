//! Which rules an event concerns, so that its cost does not grow with the others.

use ipcscope_model::Kind;
use ipcscope_trace::State;

use super::rule::Rule;
use crate::Filter;
use crate::kinds::Kinds;
use crate::name::Named;
use crate::node::{Case, Node};
use crate::outline::Outline;
use crate::truth::{Reading, Truth};

/// What is left to test of a filter, given an event's kind and channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Nothing(Truth),
    /// This one of the conditions that `and` joins.
    Part(u8),
    All,
}

impl Rest {
    fn new(filter: &Filter, state: &State, outline: &Outline) -> Self {
        match (filter.test_outline(state, outline), &filter.root) {
            (Truth::Unknown, Node::All(parts)) => {
                let mut open =
                    (0..).zip(parts).filter(|it| outline.test(it.1, state) != Truth::Yes);
                match (open.next(), open.next()) {
                    (Some((index, _)), None) => u8::try_from(index).map_or(Self::All, Self::Part),
                    _ => Self::All,
                }
            }
            (Truth::Unknown, _) => Self::All,
            (truth, _) => Self::Nothing(truth),
        }
    }

    #[inline(always)]
    pub fn test(self, filter: &mut Filter, case: &Case<'_>) -> Truth {
        match (self, &mut filter.root) {
            (Self::Nothing(truth), _) => truth,
            (Self::Part(index), Node::All(parts)) => parts[usize::from(index)].test(case),
            _ => filter.test_case(case),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Concern {
    pub rule: u32,
    /// Of each of its filters.
    pub rests: [Rest; 2],
}

/// Worked out once for each kind of event on each channel.
#[derive(Clone, Debug, Default)]
pub struct Dispatch(Vec<Option<Box<[Concern]>>>);

impl Dispatch {
    /// For an event that raised no finding but a trap.
    #[inline(always)]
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
    let never = Rest::Nothing(Truth::No);
    let concerns = (0..).zip(rules).map(|(index, rule)| Concern {
        rule: index,
        rests: rule.filters().map(|it| it.map_or(never, |it| Rest::new(it, case.state, &outline))),
    });
    concerns.filter(|concern| concern.rests != [never; 2]).collect()
}
