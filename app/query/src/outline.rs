//! What a condition says of an event of which only some facts are known.

use std::ops::BitOr;

use ipcscope_model::Kind;
use ipcscope_trace::{BlindSpot, Blindness, State, Subject};
use ipcscope_wire::vocabulary::Op;

use crate::kinds::Kinds;
use crate::measure::{Measure, MeasureTest};
use crate::name::Named;
use crate::node::Node;
use crate::number::Number;
use crate::truth::{Reading, Truth};

/// A task that is known by its address has these left out whenever its runs are.
fn lifetime() -> Kinds {
    Kinds::one(Kind::Create) | Kinds::one(Kind::Delete)
}

/// Stands for all the events that have these facts.
#[derive(Clone, Copy)]
pub struct Outline {
    pub kinds: Kinds,
    pub channel: Reading<usize>,
    pub context: Reading<usize>,
    pub pool: Reading<usize>,
    pub core: Reading<usize>,
    /// The earliest and the latest.
    pub time_ns: [u64; 2],
    pub may_be_finding: bool,
}

impl Outline {
    pub const ANY: Self = Self {
        kinds: Kinds::ALL,
        channel: Reading::Unknown,
        context: Reading::Unknown,
        pool: Reading::Unknown,
        core: Reading::Unknown,
        time_ns: [0, u64::MAX],
        may_be_finding: true,
    };

    /// The events that `spot` may hide. A halt hides none.
    pub fn of_hidden(spot: &BlindSpot, state: &State) -> Self {
        let (core, time_ns) = (Reading::Known(spot.core), [spot.since_ns, spot.until_ns]);
        let any = Self { kinds: !Kinds::one(Kind::Gap(0)), core, time_ns, ..Self::ANY };
        let (op, subject) = match spot.cause {
            Blindness::Gap(_) | Blindness::Unattached | Blindness::Uncounted => return any,
            Blindness::Halt => return Self { kinds: Kinds::NONE, ..any },
            Blindness::Unread | Blindness::Damage => {
                let (kinds, absent) = (Kinds::one(Kind::Log(None)), Reading::Absent);
                let log = Self { kinds, may_be_finding: false, ..any };
                return Self { channel: absent, context: absent, pool: absent, ..log };
            }
            Blindness::Unwatched if state.has_background_work(spot.core) => {
                let kinds = [Op::Idle, Op::Run, Op::Post].map(Kinds::of_op);
                let kinds = kinds.into_iter().fold(lifetime(), BitOr::bitor);
                let (channel, pool) = (Reading::Absent, Reading::Absent);
                return Self { kinds, channel, pool, may_be_finding: false, ..any };
            }
            Blindness::Unwatched => (Op::Idle, Subject::None),
            Blindness::Muted(op, subject) => (op, subject),
        };
        let any = Self { kinds: Kinds::of_op(op), may_be_finding: false, ..any };
        let none = Self { channel: Reading::Absent, context: Reading::Absent, ..any };
        match subject {
            Subject::Channel(id) => Self { channel: Reading::Known(id.index()), ..none },
            // A free is also about the channel that its message came from.
            Subject::Pool(id) => {
                let channel = if op == Op::Free { Reading::Unknown } else { Reading::Absent };
                Self { pool: Reading::Known(id.index()), channel, ..none }
            }
            Subject::Context(id) => {
                let hides_lifetime = state.contexts[id.index()].is_known_by_address();
                let kinds = if hides_lifetime { none.kinds | lifetime() } else { none.kinds };
                Self { kinds, context: Reading::Known(id.index()), pool: Reading::Absent, ..none }
            }
            Subject::None => Self { pool: Reading::Absent, ..none },
        }
    }

    /// The findings that the lints may have missed for `spot`. They set one core's events against
    /// another's, and a channel's against its pool's, so these may be on any core.
    pub fn of_missed_findings(spot: &BlindSpot) -> Option<Self> {
        let time_ns = [spot.since_ns, spot.until_ns];
        let any = Self { kinds: Kinds::FINDING, time_ns, ..Self::ANY };
        match spot.cause {
            Blindness::Gap(_) | Blindness::Unattached | Blindness::Uncounted => Some(any),
            Blindness::Muted(Op::Mark, _) => None,
            Blindness::Muted(_, Subject::Channel(id)) => {
                Some(Self { channel: Reading::Known(id.index()), ..any })
            }
            Blindness::Muted(..) => Some(any),
            Blindness::Halt | Blindness::Unread | Blindness::Damage | Blindness::Unwatched => None,
        }
    }

    /// `Yes` if all such events match, and `No` if none does.
    pub fn test(&self, node: &Node, state: &State) -> Truth {
        let parts = node.parts().iter().map(|part| self.test(part, state));
        match node {
            Node::All(_) => Truth::all(parts),
            Node::Any(_) => Truth::any(parts),
            Node::Not(_) => !Truth::all(parts),
            Node::Kinds(kinds) if !kinds.meets(self.kinds) => Truth::No,
            Node::Kinds(kinds) if !self.kinds.meets(!*kinds) => Truth::Yes,
            Node::Finding(_) if !self.may_be_finding => Truth::No,
            Node::Class(class) => {
                self.context.test(|index| (state.contexts[index].class == *class).into())
            }
            Node::Name(test) => {
                let index = match test.named {
                    Named::Channel => self.channel,
                    Named::Context => self.context,
                    Named::Core => self.core,
                    Named::Pool => self.pool,
                    Named::Source => Reading::Unknown,
                };
                index.test(|index| test.answer(state, index))
            }
            Node::Measure(test @ MeasureTest { measure: Measure::CoreId, .. }) => {
                self.core.test(|core| within(test, [state.cores[core].id.into(); 2]))
            }
            Node::Measure(test @ MeasureTest { measure: Measure::Time, .. }) => {
                within(test, self.time_ns)
            }
            _ => Truth::Unknown,
        }
    }
}

fn within(test: &MeasureTest, ends: [u64; 2]) -> Truth {
    test.operator
        .holds_between(ends.map(|end| Number::Integer(end.into()).partial_cmp(&test.limit)))
}
