//! The fields that are numbers.

use ipcscope_model::{Kind, Latency};

use crate::error::Span;
use crate::field::{has_body, has_latency, value};
use crate::node::Case;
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
            Self::Depth => case.channel().and_then(|id| {
                let channel = &state.channels[id.index()];
                // A put is recorded before it can fail, and a get after it has made room.
                let depth = |depth: u64| depth.min(channel.capacity().unwrap_or(u64::MAX)).into();
                Reading::new(channel.depth().filter(|_| !case.is_kept).map(depth), true)
            }),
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
    #[inline]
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
            _ => self.operator.holds(order(value)).into(),
        })
    }
}
