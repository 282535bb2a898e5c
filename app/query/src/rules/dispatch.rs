//! Which rules an event concerns, so that its cost does not grow with the others.

use ipcscope_model::{ChannelId, Kind};
use ipcscope_trace::State;

use super::rule::{Rule, See};
use crate::Filter;
use crate::kinds::Kinds;
use crate::measure::Threshold;
use crate::name::Named;
use crate::node::{Case, Node};
use crate::outline::Outline;
use crate::truth::{Reading, Truth};

/// What is left to test of a filter, given an event's kind and channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// A tag of its own is quicker to test than one that hides in a field.
#[repr(u8)]
pub enum Rest {
    Nothing(Truth),
    Threshold(Threshold),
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
                    (Some((_, part)), None) if let Some(threshold) = Threshold::of(part) => {
                        Self::Threshold(threshold)
                    }
                    (Some((index, _)), None) => u8::try_from(index).map_or(Self::All, Self::Part),
                    _ => Self::All,
                }
            }
            (Truth::Unknown, _) => Self::All,
            (truth, _) => Self::Nothing(truth),
        }
    }

    #[inline(always)]
    pub fn test(&self, filter: &mut Filter, case: &Case<'_>) -> Truth {
        match self {
            Self::Nothing(truth) => *truth,
            Self::Threshold(threshold) => threshold.test(case),
            _ => self.test_parts(filter, case),
        }
    }

    #[inline(never)]
    fn test_parts(&self, filter: &mut Filter, case: &Case<'_>) -> Truth {
        match (self, &mut filter.root) {
            (Self::Part(index), Node::All(parts)) => match &mut parts[usize::from(*index)] {
                Node::Payload(test) => test.test(case),
                part => part.test(case),
            },
            _ => filter.test_case(case),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Concern {
    pub rule: u32,
    /// Of each of its filters.
    pub rests: [Rest; 2],
    pub see: See,
}

impl PartialEq for Concern {
    fn eq(&self, other: &Self) -> bool {
        (self.rule, self.rests) == (other.rule, other.rests)
    }
}

/// Worked out once for each kind of event on each channel.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// The kinds that have turned out to concern no rule on any channel.
    ignored: Kinds,
    /// Most channels have the same concerns, and sharing those keeps them in the cache.
    lists: Vec<Box<[Concern]>>,
    /// By kind and then by channel, the place among those, if it has been worked out.
    table: [Vec<u32>; Kinds::COUNT],
}

impl Default for Dispatch {
    fn default() -> Self {
        Self { ignored: Kinds::NONE, lists: Vec::new(), table: [const { Vec::new() }; _] }
    }
}

impl Dispatch {
    /// Whether such an event is known to have no [`concerns`](Self::concerns).
    #[inline(always)]
    pub fn ignores(&self, kind: Kinds) -> bool {
        self.ignored.meets(kind)
    }

    /// For an event that raised no finding but a trap.
    #[inline(always)]
    pub fn concerns(&mut self, rules: &[Rule], case: &Case<'_>) -> &[Concern] {
        let (row, column) = (case.kind.first(), column(case.channel().map(ChannelId::index)));
        let list = self.table[row].get(column).map_or(usize::MAX, |&list| list as usize);
        if list < self.lists.len() { &self.lists[list] } else { self.add(rules, case) }
    }

    #[cold]
    fn add(&mut self, rules: &[Rule], case: &Case<'_>) -> &[Concern] {
        // A name may yet be learnt, so a channel without one has no column of its own.
        let channel = case.channel().and_then(|id| {
            let is_described = Named::Channel.is_described(case.state, id.index());
            Reading::new(is_described.then_some(id.index()), true)
        });
        let (row, column) = (&mut self.table[case.kind.first()], column(channel));
        row.resize(row.len().max(column + 1), u32::MAX);
        if row[column] == u32::MAX {
            let list = Box::from_iter(work_out(rules, case, channel));
            let place = self.lists.iter().position(|known| *known == list);
            row[column] = place.unwrap_or(self.lists.len()) as u32;
            self.lists.extend(place.is_none().then_some(list));
            if work_out(rules, case, Reading::Unknown).next().is_none() {
                self.ignored = self.ignored | case.kind;
            }
        }
        &self.lists[row[column] as usize]
    }
}

#[inline(always)]
fn column(channel: Reading<usize>) -> usize {
    match channel {
        Reading::Absent => 0,
        Reading::Unknown => 1,
        Reading::Known(index) => 2 + index,
    }
}

fn work_out(
    rules: &[Rule],
    case: &Case<'_>,
    channel: Reading<usize>,
) -> impl Iterator<Item = Concern> {
    let may_be_finding = matches!(case.event.kind, Kind::Trap(_));
    let outline = Outline { kinds: case.kind, channel, may_be_finding, ..Outline::ANY };
    let never = Rest::Nothing(Truth::No);
    (0..).zip(rules).filter_map(move |(index, rule)| {
        let rests =
            rule.filters().map(|it| it.map_or(never, |it| Rest::new(it, case.state, &outline)));
        (rests != [never; 2]).then(|| Concern { rule: index, rests, see: rule.way_to_see(rests) })
    })
}
