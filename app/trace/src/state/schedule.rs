//! What runs on a core, and inside what.

use ipcscope_model::{ContextId, Kind, SourceId};
use ipcscope_wire::tables::Site;
use ipcscope_wire::vocabulary::{Class, Op};
use serde::{Deserialize, Serialize};

use super::delay::Doing;
use super::queue::Turn;
use super::tally::add;
use super::{Core, State};
use crate::stream::Slot;

/// More than this cannot be nested, so their exits must have been missed.
const MAX_NESTING: usize = 32;

/// A task, a handler, an interrupt or one line's atomic section, on one core.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Work {
    /// What it is.
    pub context: ContextId,
    /// An atomic section's line.
    pub source: Option<SourceId>,
    /// The longest run that was seen whole, with whatever ran inside it.
    pub longest_ns: Option<u64>,
    /// When it last began, if that was seen.
    pub(crate) began_ns: Option<u64>,
    pub(crate) class: Class,
    /// Its time, less that of whatever ran inside it.
    pub(crate) self_ns: u64,
    /// When it was last posted, and the core's count of events then.
    pub(crate) posted: Option<(u64, u64)>,
    site: Option<Site>,
    pub(super) instance: u32,
    /// The runs of earlier instances.
    earlier_runs: u64,
    /// This instance's starts and stops together, as a point counts them.
    pub(super) edges: u64,
    pub(super) posts: u64,
}

impl Work {
    /// By the target's counters.
    pub fn runs(&self) -> u64 {
        self.earlier_runs + self.edges.div_ceil(2)
    }

    pub(super) fn is_only_woken_here(&self) -> bool {
        (self.class, self.instance, self.edges) == (Class::Task, 0, 0)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Frame {
    work: usize,
    /// `None` if only its counter says that it runs.
    since_ns: Option<u64>,
    /// It began while the core slept, which goes back to sleep after it.
    interrupts_sleep: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Schedule {
    pub work: Vec<Work>,
    /// The points of runs and posts that have said nothing since a gap.
    pub unsure: Vec<Slot>,
    /// Outermost first.
    running: Vec<Frame>,
    sections: Vec<Frame>,
}

impl Schedule {
    /// The place in `work` for a point of `context`.
    pub fn enrol(
        &mut self,
        context: ContextId,
        class: Class,
        instance: u32,
        line: (Site, Option<SourceId>),
    ) -> usize {
        let (site, source) = Some(line).filter(|_| class == Class::Section).unzip();
        let known = self.work.iter().position(|work| (work.context, work.site) == (context, site));
        let Some(place) = known else {
            self.work.push(Work {
                context,
                source: source.flatten(),
                longest_ns: None,
                began_ns: None,
                class,
                self_ns: 0,
                posted: None,
                site,
                instance,
                earlier_runs: 0,
                edges: 0,
                posts: 0,
            });
            return self.work.len() - 1;
        };
        let work = &mut self.work[place];
        if work.instance != instance {
            (work.instance, work.earlier_runs) = (instance, work.runs());
            (work.edges, work.posts, work.posted) = (0, 0, None);
        }
        place
    }

    #[inline]
    pub fn interrupt(&self) -> Option<ContextId> {
        self.innermost_of(Class::Interrupt)
    }

    pub fn task(&self) -> Option<ContextId> {
        self.innermost_of(Class::Task).or(self.innermost_of(Class::Handler))
    }

    #[inline]
    fn innermost_of(&self, class: Class) -> Option<ContextId> {
        self.running().rfind(|work| work.class == class).map(|work| work.context)
    }

    /// The place in `work` of what runs now, if anything does. `None` if a gap hides that.
    #[inline]
    pub fn innermost(&self) -> Option<Option<usize>> {
        match self.running[..] {
            [.., Frame { work, since_ns: Some(_), .. }] => Some(Some(work)),
            // Counters say what runs, but not what is inside what.
            [] | [_] if self.unsure.is_empty() => Some(self.running.last().map(|only| only.work)),
            _ => None,
        }
    }

    /// `doing`, or else the atomic section that it is in.
    #[inline(always)]
    pub fn narrow(&self, doing: Doing) -> Doing {
        let [.., section] = self.sections[..] else { return doing };
        let is_interrupted = self.running.last().is_some_and(|it| it.since_ns > section.since_ns);
        match doing {
            Doing::Stopped | Doing::Asleep => doing,
            _ if is_interrupted => doing,
            _ => Doing::Work(section.work as u32),
        }
    }

    pub fn is_atomic(&self) -> bool {
        !self.sections.is_empty()
    }

    /// Outermost first.
    #[inline]
    pub fn running(&self) -> impl DoubleEndedIterator<Item = &Work> {
        self.running.iter().map(|frame| &self.work[frame.work])
    }

    /// Those that are running, outermost first.
    pub fn interrupts(&self) -> impl Iterator<Item = ContextId> {
        self.running().filter(|work| work.class == Class::Interrupt).map(|work| work.context)
    }

    /// The places in `work` of the outermost section and of the innermost task.
    pub fn holders(&self) -> impl Iterator<Item = usize> + use<> {
        let task = self.running.iter().rfind(|frame| self.work[frame.work].class == Class::Task);
        [self.sections.first(), task].map(|frame| Some(frame?.work)).into_iter().flatten()
    }

    pub fn count_posts(&mut self, work: usize, posts: i64) {
        add(&mut self.work[work].posts, posts);
    }

    fn frames(&mut self, work: usize) -> &mut Vec<Frame> {
        if self.work[work].class == Class::Section { &mut self.sections } else { &mut self.running }
    }

    fn leave(&mut self, work: usize) -> Option<Frame> {
        let frames = self.frames(work);
        Some(frames.remove(frames.iter().rposition(|frame| frame.work == work)?))
    }

    /// Takes in a run's counter, which is odd while it `is_running`.
    pub fn restate(&mut self, work: usize, unseen: i64, is_running: bool) {
        add(&mut self.work[work].edges, unseen);
        if unseen != 0 {
            self.work[work].began_ns = None;
            self.leave(work);
        }
        let frames = self.frames(work);
        if is_running && frames.len() < MAX_NESTING && frames.iter().all(|old| old.work != work) {
            // It began before any that were seen to.
            frames.insert(0, Frame { work, since_ns: None, interrupts_sleep: false });
        }
    }

    #[inline]
    pub fn trust(&mut self, slot: Slot) {
        self.unsure.retain(|&other| other != slot);
    }

    pub fn forget(&mut self) {
        self.running.clear();
        self.sections.clear();
    }
}

impl Core {
    /// Its atomic sections, one for each line.
    pub fn sections(&self) -> impl Iterator<Item = &Work> {
        self.schedule.work.iter().filter(|work| work.class == Class::Section)
    }
}

impl State {
    #[inline(never)]
    pub(super) fn run(&mut self, core: usize, slot: Slot, begins: bool) {
        self.reschedule(core, slot, begins);
        let place = self.points[core][usize::from(slot)].record;
        match self.cores[core].schedule.work[place] {
            Work { class: Class::Interrupt, .. } => {}
            Work { class: Class::Handler, context, .. } => {
                self.follow_handler(core, context, begins)
            }
            _ => self.time_hold(core, place, begins),
        }
    }

    #[inline(always)]
    fn reschedule(&mut self, core: usize, slot: Slot, begins: bool) {
        let (place, now_ns) = (self.points[core][usize::from(slot)].record, self.now_ns);
        self.cores[core].account(now_ns);
        let Core { schedule, idle, .. } = &mut self.cores[core];
        schedule.trust(slot);
        let left = schedule.leave(place);
        let work = &mut schedule.work[place];
        work.edges += 1;
        if !begins {
            let took_ns = left.and_then(|frame| Some(now_ns - frame.since_ns?));
            work.longest_ns = work.longest_ns.max(took_ns);
            if left.is_some_and(|frame| frame.interrupts_sleep) {
                *idle = idle.map(|_| true);
            }
            return;
        }
        work.began_ns = Some(now_ns);
        let mut interrupts_sleep = false;
        if (work.class, work.instance) == (Class::Task, 0) {
            self.contexts[work.context.index()].turn = Turn::Taken;
            // Its executor runs in an interrupt, which may be muted or not traced at all.
            interrupts_sleep = *idle == Some(true);
            *idle = idle.map(|_| false);
        }
        if schedule.frames(place).len() < MAX_NESTING {
            let frame = Frame { work: place, since_ns: Some(now_ns), interrupts_sleep };
            schedule.frames(place).push(frame);
        }
    }

    pub(super) fn post(&mut self, core: usize, slot: Slot) -> Kind {
        let place = self.points[core][usize::from(slot)].record;
        let core = &mut self.cores[core];
        core.account(self.now_ns);
        core.schedule.trust(slot);
        let (work, posted) = (&mut core.schedule.work[place], (self.now_ns, core.events));
        work.posted = Some(posted);
        self.contexts[work.context.index()].turn = Turn::Awaited(posted);
        Kind::Post
    }

    /// Anything may start, stop or be posted in the gap that begins.
    pub(super) fn doubt_schedule(&mut self, core: usize) {
        let points = (0..).zip(&self.points[core]).filter(|(_, point)| point.used);
        let unsure = points.filter(|(_, point)| matches!(point.op, Some(Op::Run | Op::Post)));
        self.cores[core].schedule.unsure = unsure.map(|(slot, _)| slot).collect();
    }
}
