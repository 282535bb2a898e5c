//! The fields that are numbers.

use ipcscope_model::{Kind, Latency};

use crate::error::Span;
use crate::field::{has_body, has_latency, value};
use crate::node::{Case, Node};
use crate::number::Number;
use crate::syntax::Operator;
use crate::truth::{Reading, Truth};

const ROLES: [&str; 3] = ["ask", "answer", "tell"];
const LEVELS: [&str; 5] = ["trace", "debug", "info", "warn", "error"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    CoreId,
    Depth,
    Descriptor,
    Latency,
    Len,
    Level,
    Message,
    Role,
    Time,
    Value,
}

impl Measure {
    /// The words that stand for 0, 1 and so on, if it is written with words.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Role => &ROLES,
            Self::Level => &LEVELS,
            _ => &[],
        }
    }

    #[inline(always)]
    pub fn read(self, case: &Case<'_>) -> Reading<i128> {
        let Case { state, event, .. } = *case;
        let kind = event.kind;
        match self {
            Self::CoreId => {
                case.core().and_then(|core| Reading::Known(state.cores[core].id.into()))
            }
            Self::Time => Reading::Known(event.time_ns.into()),
            Self::Len => Reading::new(event.len.map(Into::into), has_body(kind)),
            Self::Value => Reading::new(value(kind).map(Into::into), false),
            Self::Latency => Reading::new(event.latency.map(|it| it.ns.into()), has_latency(kind)),
            Self::Message => {
                let applies = has_body(kind) || event.descriptor.is_some();
                Reading::new(event.message.map(|it| it.get().into()), applies)
            }
            Self::Descriptor => Reading::new(event.descriptor.map(Into::into), case.lacks_put()),
            Self::Role => Reading::new(event.role.map(|role| role as i128), false),
            Self::Level => match kind {
                Kind::Log(Some(level)) => Reading::Known(level as i128),
                _ => Reading::Absent,
            },
            Self::Depth => match case.channel() {
                Reading::Known(id) if !case.is_kept => {
                    Reading::new(state.channels[id.index()].possible_depth().map(Into::into), true)
                }
                Reading::Absent => Reading::Absent,
                _ => Reading::Unknown,
            },
        }
    }
}

#[derive(Clone, Debug)]
pub struct MeasureTest {
    pub measure: Measure,
    pub operator: Operator,
    pub limit: Number,
    pub span: Span,
}

impl MeasureTest {
    fn holds(&self, value: i128) -> Truth {
        self.operator.holds(Number::Integer(value).partial_cmp(&self.limit)).into()
    }

    pub fn test(&self, case: &Case<'_>) -> Truth {
        if self.measure == Measure::Value
            && let Some((scalar, ty)) = case.variable()
            && let Some(order) = self.limit.order_of(scalar, ty)
        {
            return self.operator.holds(order).into();
        }
        let order = |value| Number::Integer(value).partial_cmp(&self.limit);
        self.measure.read(case).test(|value| match (self.measure, case.event.latency) {
            (Measure::Latency, Some(Latency { uncertainty_ns: doubt @ 1.., .. })) => {
                let ends = [(value - i128::from(doubt)).max(0), value + i128::from(doubt)];
                self.operator.holds_between(ends.map(order))
            }
            _ => self.holds(value),
        })
    }
}

/// A comparison of the length or the core, which are the commonest, worked out to need no call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threshold {
    /// Otherwise of the core.
    is_of_len: bool,
    limit: u32,
    /// For a value below the limit, at it and above it.
    truths: [Truth; 3],
}

impl Threshold {
    pub fn of(node: &Node) -> Option<Self> {
        let Node::Measure(test @ MeasureTest { limit: Number::Integer(limit), .. }) = node else {
            return None;
        };
        let is_of_len = test.measure == Measure::Len;
        let truths = [-1, 0, 1].map(|step| test.holds(limit.saturating_add(step)));
        let limit = u32::try_from(*limit).ok()?;
        (is_of_len || test.measure == Measure::CoreId).then_some(Self { is_of_len, limit, truths })
    }

    #[inline(always)]
    pub fn test(&self, case: &Case<'_>) -> Truth {
        let value =
            if self.is_of_len { Measure::Len.read(case) } else { Measure::CoreId.read(case) };
        value.test(|value| self.truths[((value as u32).cmp(&self.limit) as i8 + 1) as usize])
    }
}
