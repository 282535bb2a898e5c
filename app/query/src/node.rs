//! A compiled condition, and what it says of an event.

use ipcscope_model::types::{Shape, Type};
use ipcscope_model::{ChannelId, Event, Kind};
use ipcscope_trace::{Finding, FindingKind, State};
use ipcscope_values::Scalar;
use ipcscope_wire::vocabulary::Class;

use crate::finding::{FindingTest, raised_by};
use crate::kinds::Kinds;
use crate::measure::MeasureTest;
use crate::name::{NameTest, Pattern};
use crate::payload::PayloadTest;
use crate::truth::{Reading, Truth};

/// What is tested.
pub struct Case<'a> {
    pub state: &'a State,
    pub event: &'a Event,
    pub kind: Kinds,
    /// Whether the state is later than the event.
    pub is_kept: bool,
    /// What the event only stands in for.
    pub finding: Option<&'a Finding>,
}

impl<'a> Case<'a> {
    /// `state` is the one just after `event`.
    #[inline(always)]
    pub fn of(state: &'a State, event: &'a Event) -> Self {
        Self { state, event, kind: Kinds::of(event), is_kept: false, finding: None }
    }

    /// A trap is tested as the event that it is. Any other finding is of no kind.
    pub fn of_finding(state: &'a State, finding: &'a Finding, stand_in: &'a Event) -> Self {
        let kind = if finding.kind == FindingKind::Trap {
            Kinds::one(Kind::Trap(0))
        } else {
            Kinds::FINDING
        };
        Self { state, event: stand_in, kind, is_kept: true, finding: Some(finding) }
    }

    /// A free is about the channel that its message came from, which a gap can hide.
    #[inline]
    pub fn channel(&self) -> Reading<ChannelId> {
        let is_hidden = matches!(self.event.kind, Kind::Free) && self.event.message.is_none();
        Reading::new(self.event.channel, is_hidden)
    }

    /// The index of its core. A log line of an image that several cores run may be from any.
    #[inline]
    pub fn core(&self) -> Reading<usize> {
        let core = self.event.core.into();
        let is_shared = matches!(self.event.kind, Kind::Log(_)) && self.has_shared_log(core);
        if is_shared { Reading::Unknown } else { Reading::Known(core) }
    }

    #[cold]
    fn has_shared_log(&self, core: usize) -> bool {
        let latest = self.state.console.logs_since(0).rfind(|log| log.1 == core);
        latest.is_some_and(|log| log.2.is_shared)
    }

    /// Whether it is a get whose put was not seen, so that nothing is known of its message.
    #[inline]
    pub fn lacks_put(&self) -> bool {
        matches!(self.event.kind, Kind::Get) && self.event.message.is_none()
    }

    /// What was read from a variable or written to it, if its type makes a scalar of that.
    pub fn variable(&self) -> Option<(Scalar<'a>, &'a Type)> {
        let (Kind::Read(word, _) | Kind::Write(word, _)) = &self.event.kind else { return None };
        let mut value = self.state.variable_value(self.event.context?, word)?;
        while let Shape::Struct(fields) | Shape::Tuple(fields) = &value.ty().shape
            && let [only] = &fields[..]
        {
            value = value.field(only);
        }
        Some((value.scalar().ok()?, value.ty()))
    }

    /// The finding that it is, or that it raised.
    #[inline]
    fn finding(&self) -> Option<&'a Finding> {
        self.finding.or_else(|| Some(&self.state.findings[raised_by(self.state, self.event)?]))
    }
}

#[derive(Clone, Debug)]
pub enum Node {
    Any(Vec<Node>),
    All(Vec<Node>),
    Not(Box<Node>),
    Kinds(Kinds),
    Finding(Box<FindingTest>),
    Injected,
    /// That of the event's context.
    Class(Class),
    Measure(MeasureTest),
    Name(NameTest),
    Text {
        pattern: Pattern,
        is_negative: bool,
    },
    Payload(Box<PayloadTest>),
}

impl Node {
    pub fn test(&mut self, case: &Case<'_>) -> Truth {
        match self {
            Self::Any(parts) => Truth::any(parts.iter_mut().map(|part| part.test(case))),
            Self::All(parts) => Truth::all(parts.iter_mut().map(|part| part.test(case))),
            Self::Not(inner) => !inner.test(case),
            Self::Kinds(kinds) => kinds.meets(case.kind).into(),
            Self::Finding(test) => case.finding().is_some_and(|it| test.admits(it)).into(),
            Self::Injected if case.lacks_put() && !case.event.injected => Truth::Unknown,
            Self::Injected => case.event.injected.into(),
            Self::Class(class) => {
                let context = case.event.context.map(|id| &case.state.contexts[id.index()]);
                context.is_some_and(|context| context.class == *class).into()
            }
            Self::Measure(test) => test.test(case),
            Self::Name(test) => test.test(case),
            Self::Payload(test) => test.test(case),
            Self::Text { pattern, is_negative } => match case.event {
                Event { kind: Kind::Log(_), payload, .. } => {
                    let text = String::from_utf8_lossy(payload.as_deref().unwrap_or_default());
                    (pattern.matches(&text) != *is_negative).into()
                }
                _ => Truth::No,
            },
        }
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Any(parts) | Self::All(parts) => parts,
            Self::Not(inner) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    pub fn is_about_findings(&self) -> bool {
        self.has(|leaf| matches!(leaf, Self::Finding(_)))
    }

    pub fn has(&self, is_wanted: impl Fn(&Self) -> bool) -> bool {
        self.leaves().into_iter().any(is_wanted)
    }

    /// The tests that it is made of, from left to right.
    pub fn leaves(&self) -> Vec<&Self> {
        match self.parts() {
            [] => vec![self],
            parts => parts.iter().flat_map(Self::leaves).collect(),
        }
    }
}
