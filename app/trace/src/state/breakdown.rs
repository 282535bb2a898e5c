//! Where each core's time goes.

use ipcscope_model::ContextId;
use ipcscope_wire::vocabulary::Class;
use serde::{Deserialize, Serialize};

use super::delay::Doing;
use super::{Core, Work};

/// What a core can spend time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// A task.
    Task,
    /// The handler of a message or a call.
    Handler,
    /// An interrupt.
    Interrupt,
    /// Awake, and in none of those.
    Other,
    /// Asleep.
    Idle,
    /// Halted, trapped or torn down.
    Stopped,
    /// In a gap, or before it was known whether it slept.
    Unknown,
}

impl Usage {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Handler => "handler",
            Self::Interrupt => "interrupt",
            Self::Other => "other",
            Self::Idle => "idle",
            Self::Stopped => "stopped",
            Self::Unknown => "unknown",
        }
    }
}

impl From<Class> for Usage {
    /// For the class of something that runs.
    fn from(class: Class) -> Self {
        match class {
            Class::Interrupt => Self::Interrupt,
            Class::Handler => Self::Handler,
            _ => Self::Task,
        }
    }
}

/// A part of a core's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// What it went on.
    pub usage: Usage,
    /// Which task, handler or interrupt.
    pub context: Option<ContextId>,
    /// Without the time of whatever ran inside it.
    pub ns: u64,
    /// As [`Work::runs`].
    pub runs: Option<u64>,
    /// As [`Work::longest_ns`].
    pub longest_ns: Option<u64>,
}

/// The time that belongs to no [`Work`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Spent {
    other: u64,
    idle: u64,
    stopped: u64,
    unknown: u64,
}

impl Core {
    /// A total that rises while it is neither asleep nor stopped.
    pub(super) fn awake_ns(&mut self, now_ns: u64) -> u64 {
        self.account(now_ns);
        if self.started { now_ns.saturating_sub(self.spent.idle + self.spent.stopped) } else { 0 }
    }

    /// A total that stands still for as long as it is known to be awake.
    pub(super) fn maybe_asleep_ns(&mut self, now_ns: u64) -> u64 {
        self.account(now_ns);
        if self.idle.is_some() { self.spent.idle + self.spent.unknown } else { now_ns }
    }

    /// All its time from when it was first seen until `now_ns`, in the order of [`Usage`].
    pub fn time(&self, now_ns: u64) -> Vec<Share> {
        let mut core = self.clone();
        core.account(now_ns);
        let of_work = |work: &Work| {
            let usage = match work.class {
                Class::Section => return None,
                _ if work.is_only_woken_here() => return None,
                class => class.into(),
            };
            let (context, runs) = (Some(work.context), Some(work.runs()));
            Some(Share { usage, context, ns: work.self_ns, runs, longest_ns: work.longest_ns })
        };
        let Spent { other, idle, stopped, unknown } = core.spent;
        let rest = [
            (Usage::Other, other),
            (Usage::Idle, idle),
            (Usage::Stopped, stopped),
            (Usage::Unknown, unknown),
        ];
        let rest = rest.into_iter().filter(|(_, ns)| *ns != 0);
        let rest = rest.map(|(usage, ns)| Share {
            usage,
            context: None,
            ns,
            runs: None,
            longest_ns: None,
        });
        let mut shares: Vec<_> =
            core.schedule.work.iter().filter_map(of_work).chain(rest).collect();
        shares.sort_by_key(|share| share.usage);
        shares
    }

    /// What it is doing, whether or not that is inside an atomic section.
    #[inline(always)]
    pub(super) fn doing(&self) -> Doing {
        match self.schedule.innermost() {
            _ if !self.started => Doing::Unknown,
            _ if self.is_stopped() => Doing::Stopped,
            _ if self.is_asleep() => Doing::Asleep,
            // A flight recorder leaves out sleep, also that inside a task.
            _ if self.idle.is_none() && self.traces_idle && !self.is_watched => Doing::Unknown,
            Some(Some(work)) => Doing::Work(work as u32),
            Some(None) if self.idle.is_some() => Doing::Other,
            _ => Doing::Unknown,
        }
    }

    /// Adds the `ns` up to `now_ns` to what it is doing.
    #[inline]
    pub(super) fn charge(&mut self, ns: u64, now_ns: u64) {
        if !self.started {
            return self.trail.push(now_ns, Doing::Unknown);
        }
        let doing = self.doing();
        let total = match doing {
            Doing::Work(work) => &mut self.schedule.work[work as usize].self_ns,
            Doing::Other => &mut self.spent.other,
            Doing::Asleep => &mut self.spent.idle,
            Doing::Stopped => &mut self.spent.stopped,
            Doing::Unknown => &mut self.spent.unknown,
        };
        *total += ns;
        if ns != 0 {
            self.trail.push(now_ns, self.schedule.narrow(doing));
        }
    }
}
