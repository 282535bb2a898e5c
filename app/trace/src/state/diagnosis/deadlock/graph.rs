//! Who waits for whom, and the cycles among those that nobody can help.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use ipcscope_model::{ChannelId, PoolId};
use ipcscope_wire::tables::Binding;
use ipcscope_wire::vocabulary::{ChannelKind, Op};

use crate::state::diagnosis::users::{Runner, Want};
use crate::state::{Custody, State, Subject, Wait};

/// A task, by its key, or else a core's one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Actor {
    pub core: usize,
    pub task: Option<u32>,
}

/// A wait that only other actors can end.
#[derive(Clone, Debug)]
pub(super) struct Edge<'a> {
    pub actor: Actor,
    pub wait: Wait<'a>,
    pub want: Want,
    /// Any one of them would do.
    helpers: Vec<Actor>,
}

struct Graph<'a> {
    state: &'a State,
    /// The tasks that have ever waited to put to a channel, or else to get from it. The tables keep
    /// these however long ago that was.
    waiters: HashMap<(ChannelId, bool), Vec<Actor>>,
    /// The cores whose waits say which task they are of.
    tasked: BTreeSet<usize>,
}

impl State {
    /// In each, an edge's actor waits for that of the next.
    pub(super) fn cycles(&self) -> Vec<Vec<Edge<'_>>> {
        let stuck = Graph::new(self).stuck();
        let (mut cycles, mut seen) = (Vec::new(), BTreeSet::new());
        for &start in stuck.keys() {
            let (mut path, mut actor) = (Vec::<&Edge>::new(), start);
            while seen.insert(actor) {
                let Some(edge) = stuck[&actor].iter().min_by_key(|edge| edge.want) else { break };
                path.push(edge);
                actor = edge.helpers[0];
            }
            if let Some(first) = path.iter().position(|edge| edge.actor == actor) {
                let mut cycle = Vec::from_iter(path[first..].iter().copied().cloned());
                let least = (0..cycle.len()).min_by_key(|&it| cycle[it].actor).unwrap_or(0);
                cycle.rotate_left(least);
                cycles.push(cycle);
            }
        }
        cycles
    }

    /// The channels that `actor` is known to read.
    pub(super) fn read_by(&self, actor: Actor) -> Vec<ChannelId> {
        let graph = Graph::new(self);
        let all = ChannelId::all().take(self.channels.len());
        all.filter(|&id| graph.users(id, false).is_some_and(|it| it.contains(&actor))).collect()
    }
}

impl<'a> Graph<'a> {
    fn new(state: &'a State) -> Self {
        let mut graph = Self { state, waiters: HashMap::new(), tasked: BTreeSet::new() };
        for (core, points) in state.points.iter().enumerate() {
            for point in points.iter().filter(|point| point.op == Some(Op::Wait)) {
                let (task @ Some(_), Some(Subject::Channel(id))) =
                    (point.binding.waiting_task(), point.subject)
                else {
                    continue;
                };
                graph.tasked.insert(core);
                let waiters = graph.waiters.entry((id, point.has(Binding::FOR_ROOM)));
                waiters.or_default().push(Actor { core, task });
            }
        }
        graph
    }

    /// The actors for which each wait can be ended only by others among them.
    fn stuck(&self) -> BTreeMap<Actor, Vec<Edge<'a>>> {
        let (mut stuck, mut free) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        for core in (0..self.state.cores.len()).filter(|&it| !self.state.cores[it].is_stopped()) {
            for wait in self.state.waits(core) {
                let task = self.state.point_of_wait(core, &wait).binding.waiting_task();
                let actor = Actor { core, task };
                match self.edge(actor, wait) {
                    Some(edge) => stuck.entry(actor).or_default().push(edge),
                    None => _ = free.insert(actor),
                }
            }
        }
        loop {
            stuck.retain(|actor, _| !free.contains(actor));
            let has_help = |edge: &Edge| edge.helpers.iter().any(|it| !stuck.contains_key(it));
            free = stuck
                .iter()
                .filter(|(_, edges)| edges.iter().any(has_help))
                .map(|it| *it.0)
                .collect();
            if free.is_empty() {
                return stuck;
            }
        }
    }

    /// `None` if the wait may end without the help of any actor.
    fn edge(&self, actor: Actor, wait: Wait<'a>) -> Option<Edge<'a>> {
        let point = self.state.point_of_wait(actor.core, &wait);
        if point.has(Binding::TIMED) || point.filtered {
            return None;
        }
        let want = self.state.want(actor.core, point)?;
        let helpers = match wait.subject {
            Subject::Channel(id) => self.peers(actor, id, want)?,
            Subject::Pool(id) => self.holders(id)?,
            Subject::Context(_) | Subject::None => return None,
        };
        // A thread that waits for itself is most likely waiting for an interrupt, or another future.
        let may_block_itself =
            want != Want::Message && (actor.task.is_some() || point.has(Binding::ENDLESS));
        let is_sound = !helpers.is_empty() && (may_block_itself || !helpers.contains(&actor));
        is_sound.then_some(Edge { actor, wait, want, helpers })
    }

    fn peers(&self, actor: Actor, id: ChannelId, want: Want) -> Option<Vec<Actor>> {
        let channel = &self.state.channels[id.index()];
        let thread = |core| Actor { core, task: None };
        match want {
            _ if channel.deleted || channel.faults != 0 => None,
            _ if channel.kind == Some(ChannelKind::Port) => {
                let ends = channel.creator.into_iter().chain(channel.peer());
                Some(ends.filter(|&core| core != actor.core).map(thread).collect())
            }
            Want::Answer => Some(self.state.callees(actor.core).map(|it| thread(it.1)).collect()),
            Want::Room if channel.depth()? != 0 => self.users(id, false),
            Want::Message if channel.depth()? == 0 => self.users(id, true),
            _ => None,
        }
    }

    /// Who puts to a channel, or else gets from it. `None` if an interrupt that can run does.
    fn users(&self, id: ChannelId, puts: bool) -> Option<Vec<Actor>> {
        let (state, channel) = (self.state, &self.state.channels[id.index()]);
        let mut actors = self.waiters.get(&(id, puts)).cloned().unwrap_or_default();
        for user in state.users(id, puts) {
            match user.runner {
                Runner::Task(task) if self.tasked.contains(&user.core) => {
                    let task = Some(state.contexts[task.index()].identity.key);
                    actors.push(Actor { core: user.core, task });
                }
                Runner::Task(_) | Runner::Thread => {}
                // The wait may be inside the handler.
                Runner::Interrupt(it)
                    if state.cores[user.core].schedule.interrupt() == Some(it) => {}
                Runner::Interrupt(_) | Runner::Hidden => return None,
            }
        }
        for core in if puts { channel.writers } else { channel.readers }.iter() {
            if actors.iter().all(|it| it.core != core) {
                actors.push(Actor { core, task: None });
            }
        }
        Some(actors)
    }

    /// Who could give a buffer back to an empty pool, or release a semaphore.
    fn holders(&self, id: PoolId) -> Option<Vec<Actor>> {
        let (state, pool) = (self.state, &self.state.pools[id.index()]);
        if pool.faults != 0 || pool.in_use()? < pool.capacity() {
            return None;
        }
        let mut holders = Vec::new();
        for descriptor in pool.descriptors() {
            match descriptor.custody {
                _ if !state.is_followed(pool, descriptor) => return self.lone_holder(id),
                Custody::Allocated(core) | Custody::Received(core, _) => {
                    holders.push(Actor { core: core.into(), task: None })
                }
                Custody::Queued(channel) => holders.extend(self.users(channel, false)?),
                Custody::Free | Custody::Unknown => return self.lone_holder(id),
            }
        }
        Some(holders)
    }

    /// By the counters alone, which tell only while no buffer has ever changed cores.
    fn lone_holder(&self, id: PoolId) -> Option<Vec<Actor>> {
        let mut holders = Vec::new();
        for (core, points) in self.state.points.iter().enumerate() {
            let own = points.iter().filter(|point| point.subject == Some(Subject::Pool(id)));
            let held = own.fold(0u32, |held, point| match point.op {
                Some(Op::Alloc | Op::Copy) => held.wrapping_add(point.count),
                Some(Op::Free) => held.wrapping_sub(point.count),
                _ => held,
            });
            match held {
                0 => {}
                1 if self.state.pools[id.index()].capacity() == 1 => {
                    holders.push(Actor { core, task: None })
                }
                _ => return None,
            }
        }
        Some(holders)
    }
}
