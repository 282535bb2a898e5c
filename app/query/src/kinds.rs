//! Sets of kinds of event, one bit each.

use std::ops::{BitAnd, BitOr, Not};

use ipcscope_model::setting::Fault;
use ipcscope_model::{Event, Kind, PoolId, Stage};
use ipcscope_wire::vocabulary::Op;

const STAGES: [Stage; 6] =
    [Stage::Ask, Stage::Answer, Stage::Send, Stage::Done, Stage::Abandon, Stage::Fail];

/// Takes an example of each kind but `Call`, whose stages have names of their own.
macro_rules! examples {
    ($($kind:ident $(($($field:expr),*))?),* $(,)?) => {
        const PLAIN: usize = [$(stringify!($kind)),*].len();

        fn examples() -> [Kind; PLAIN] {
            [$(Kind::$kind $(($($field),*))?),*]
        }

        // By value, a kind that has just been stored in parts would be slow to load.
        #[inline(always)]
        const fn bit(kind: &Kind) -> u32 {
            enum Bit { $($kind),* }
            match *kind {
                $(Kind::$kind { .. } => Bit::$kind as u32,)*
                Kind::Call(stage, _) => PLAIN as u32 + stage as u32,
            }
        }
    };
}

examples! {
    Put, Get, Alloc, Free, Trap(0), Log(None), Mark(0), Gap(0), Boot, Create, Delete, Retract,
    Refuse(None), Notify, Wait, Resume, Enter, Exit, Idle, Wake, Copy(PoolId::at(0), 0),
    Chain(PoolId::at(0), 0), Split, Clean, Invalidate, Expire, Post, Read(0, None), Write(0, None),
    Launch(0), Main, Finish(0, 0), Alarm(0), Halt, Continue, Fault(Fault::Drop.into()), Pause(0),
    Unknown,
}

/// An example of each kind that has a name.
pub fn all() -> impl Iterator<Item = Kind> {
    examples().into_iter().chain(STAGES.map(|stage| Kind::Call(stage, None)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u64);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    /// How many there can be.
    pub const COUNT: usize = u64::BITS as usize;
    /// A finding that is tested by itself, which is of no kind.
    pub const FINDING: Self = Self(1 << 63);

    #[inline]
    pub const fn one(kind: Kind) -> Self {
        Self(1 << bit(&kind))
    }

    #[inline(always)]
    pub const fn of(event: &Event) -> Self {
        Self(1 << bit(&event.kind))
    }

    pub fn matching(test: impl Fn(Kind) -> bool) -> Self {
        all().filter(|&kind| test(kind)).map(Self::one).fold(Self::NONE, BitOr::bitor)
    }

    /// What the events of a trace point become.
    pub fn of_op(op: Op) -> Self {
        let name = format!("{op:?}");
        Self::matching(|kind| match (op, kind) {
            (Op::Put, Kind::Retract)
            | (Op::Wait, Kind::Resume)
            | (Op::Run, Kind::Enter | Kind::Exit)
            | (Op::Idle, Kind::Wake)
            | (Op::Ask, Kind::Call(..)) => true,
            _ => kind.name().eq_ignore_ascii_case(&name),
        })
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    /// The place of the first among all.
    #[inline]
    pub fn first(self) -> usize {
        self.0.trailing_zeros() as usize
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        all().filter(move |&kind| self.meets(Self::one(kind))).map(Kind::name)
    }
}

const _: () = assert!(PLAIN + STAGES.len() < 64);

impl BitAnd for Kinds {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Kinds {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
