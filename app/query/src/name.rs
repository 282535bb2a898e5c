//! The fields that are names. Each thing's name is compared once, when it is first met.

use std::borrow::Cow;

use ipcscope_model::Kind;
use ipcscope_trace::State;
use wildmatch::WildMatch;

use crate::error::Span;
use crate::node::Case;
use crate::truth::{Reading, Truth};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    Channel,
    Context,
    Core,
    Pool,
    Source,
}

impl Named {
    /// Which of the state's things the event is about.
    #[inline]
    pub fn index(self, case: &Case<'_>) -> Reading<usize> {
        let event = case.event;
        match self {
            Self::Channel => case.channel().and_then(|id| Reading::Known(id.index())),
            Self::Context => Reading::new(event.context.map(|id| id.index()), false),
            Self::Core => case.core(),
            Self::Pool => Reading::new(event.pool.map(|id| id.index()), case.lacks_put()),
            Self::Source => {
                let applies = matches!(event.kind, Kind::Put | Kind::Get | Kind::Trap(_));
                Reading::new(event.source.map(|id| id.index()), applies)
            }
        }
    }

    pub fn count(self, state: &State) -> usize {
        match self {
            Self::Channel => state.channels.len(),
            Self::Context => state.contexts.len(),
            Self::Core => state.cores.len(),
            Self::Pool => state.pools.len(),
            Self::Source => state.sources.len(),
        }
    }

    pub fn name(self, state: &State, index: usize) -> Cow<'_, str> {
        match self {
            Self::Channel => state.channels[index].name.as_str().into(),
            Self::Context => state.contexts[index].name.as_str().into(),
            Self::Core => state.cores[index].name.as_str().into(),
            Self::Pool => state.pools[index].name.as_str().into(),
            Self::Source => state.sources[index].to_string().into(),
        }
    }

    pub fn names(self, state: &State) -> Vec<Cow<'_, str>> {
        (0..self.count(state)).map(|index| self.name(state, index)).collect()
    }

    /// Whether the target has described it. Until then its name is a stand-in, and may change.
    #[inline]
    pub fn is_described(self, state: &State, index: usize) -> bool {
        match self {
            Self::Channel => state.channels[index].creator.is_some(),
            Self::Context => {
                let context = &state.contexts[index];
                context.creator.is_some()
                    || context.is_known_by_address() && !context.name.starts_with("0x")
            }
            Self::Core => state.cores[index].clock_hz.is_some(),
            Self::Pool => state.pools[index].buffer_size != 0,
            Self::Source => true,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Exact(String),
    Glob(WildMatch),
}

impl Pattern {
    pub fn new(text: &str, is_glob: bool) -> Self {
        if is_glob { Self::Glob(WildMatch::new(text)) } else { Self::Exact(text.into()) }
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(exact) => exact == text,
            Self::Glob(glob) => glob.matches(text),
        }
    }
}

#[derive(Clone, Debug)]
pub struct NameTest {
    pub named: Named,
    pub pattern: Pattern,
    pub is_negative: bool,
    pub span: Span,
    /// By index: whether it was described when it was compared, and the answer.
    answers: Vec<Option<(bool, Truth)>>,
}

impl NameTest {
    pub fn new(named: Named, pattern: Pattern, is_negative: bool, span: Span) -> Self {
        Self { named, pattern, is_negative, span, answers: Vec::new() }
    }

    #[inline]
    pub fn test(&mut self, case: &Case<'_>) -> Truth {
        self.named.index(case).test(|index| {
            let is_described = self.named.is_described(case.state, index);
            match self.answers.get(index) {
                Some(&Some((was_described, answer))) if was_described == is_described => answer,
                _ => self.remember(case.state, index),
            }
        })
    }

    #[cold]
    fn remember(&mut self, state: &State, index: usize) -> Truth {
        let answer = self.answer(state, index);
        self.answers.resize(self.answers.len().max(index + 1), None);
        self.answers[index] = Some((self.named.is_described(state, index), answer));
        answer
    }

    pub fn answer(&self, state: &State, index: usize) -> Truth {
        let name = self.named.name(state, index);
        // All that is known of it is its key, so it may have any name.
        let is_nameless = !self.named.is_described(state, index) && name.starts_with("0x");
        match self.fits(&name) {
            false if is_nameless => Truth::Unknown,
            fits => (fits != self.is_negative).into(),
        }
    }

    /// A source is also called by any tail of its path, with or without its line.
    pub fn fits(&self, name: &str) -> bool {
        if self.named != Named::Source {
            return self.pattern.matches(name);
        }
        let file = name.rsplit_once(':').map_or(name, |(file, _)| file);
        let mut starts = file.match_indices(['/', '\\']).map(|(at, _)| at + 1).chain([0]);
        starts.any(|at| self.pattern.matches(&name[at..]) || self.pattern.matches(&file[at..]))
    }
}
