//! Keeping the copies in step: the task that tells peers, and the function that hears from them.

use core::time::Duration;

use bytemuck::{Pod, Zeroable};
use ipcscope_agent::Line;

use super::Names;
use crate::remote::router::Request;
use crate::remote::server::handler;
use crate::shared::name::Name;
use crate::wait::Timeout;
use crate::{Board, Error, Function, Handler, MAX_CORES, Service, Task};

/// How long a peer has to answer, and how long one that failed is then left alone.
const PATIENCE: Duration = Duration::from_millis(100);
const PAUSE: Duration = Duration::from_millis(10);

static UPDATE: Function<Update, ()> = Function::new("names.update");

/// The present state of one of the caller's entries.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Update {
    value: u32,
    name: Name,
    news: u8,
    spare: [u8; 2],
}

/// The caller has just started, and has an empty database.
const HELLO: u8 = 0;
const PRESENT: u8 = 1;
const DELETED: u8 = 2;

impl<B: Board, const N: usize> Names<'_, B, N> {
    /// The function `names.update`, for this core's [server](crate::Router::server).
    pub fn handler(&self) -> impl Handler<B> {
        handler(&UPDATE, |peer, update: Update| {
            let mut table = self.table.borrow_mut();
            if peer == B::core() {
                return Err(Error::NotFound);
            } else if update.news != HELLO {
                let value = (update.news == PRESENT).then_some(update.value);
                return table.set::<B>((update.name, peer), value, 0);
            }
            for index in 0..N {
                match &mut table.0[index] {
                    Some(entry) if entry.owner == B::core() => {
                        entry.unheard |= self.peers & 1 << peer;
                        entry.version = entry.version.wrapping_add(1);
                    }
                    &mut Some(entry) if entry.owner == peer => {
                        table.set::<B>((entry.name, peer), None, 0)?
                    }
                    _ => {}
                }
            }
            Ok(())
        })
    }

    /// The task `names`, which tells the peers of this core's changes until each has taken them.
    pub fn agent(&self) -> impl Service<B> {
        Agent { task: Task::new("names"), names: self, peers: [const { Peer::Idle }; _] }
    }
}

struct Agent<'a, 'r, B: Board, const N: usize> {
    task: Task<B>,
    names: &'a Names<'r, B, N>,
    peers: [Peer<'r, B>; MAX_CORES],
}

enum Peer<'r, B: Board> {
    Idle,
    Told(Request<'r, B>, Timeout, Topic),
    Paused(Timeout),
}

#[derive(Clone, Copy)]
enum Topic {
    Hello,
    Entry { index: usize, version: u32 },
}

impl<'r, B: Board, const N: usize> Agent<'_, 'r, B, N> {
    /// What `peer` is to hear next. Deletions come first, as it may need their room.
    fn news_for(&self, peer: u8) -> Option<(Topic, Update)> {
        if self.names.ungreeted.get() & 1 << peer != 0 {
            return Some((Topic::Hello, Update::default()));
        }
        let table = self.names.table.borrow();
        let entries =
            table.0.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)));
        let unheard = entries.filter(|(_, entry)| entry.unheard & 1 << peer != 0);
        let (index, entry) = unheard.min_by_key(|(_, entry)| entry.value.is_some())?;
        let (value, news) = entry.value.map_or((0, DELETED), |value| (value, PRESENT));
        let update = Update { value, name: entry.name, news, spare: [0; _] };
        Some((Topic::Entry { index, version: entry.version }, update))
    }

    fn is_due(&mut self, peer: u8) -> bool {
        match &mut self.peers[usize::from(peer)] {
            Peer::Idle => self.news_for(peer).is_some(),
            Peer::Told(request, timeout, _) => request.is_over(timeout),
            Peer::Paused(timeout) => timeout.has_passed::<B>(),
        }
    }

    fn advance(&self, peer: u8, state: Peer<'r, B>) -> Result<Peer<'r, B>, Error> {
        if let Peer::Told(request, _, topic) = state {
            request.finish::<()>()?;
            self.note_heard(peer, topic);
        }
        let Some((topic, update)) = self.news_for(peer) else { return Ok(Peer::Idle) };
        let request = UPDATE.start(self.names.router, Line::NONE, peer, &update)?;
        Ok(Peer::Told(request, Timeout::start::<B>(PATIENCE), topic))
    }

    fn note_heard(&self, peer: u8, topic: Topic) {
        let Topic::Entry { index, version } = topic else {
            return self.names.ungreeted.update(|cores| cores & !(1 << peer));
        };
        let mut table = self.names.table.borrow_mut();
        if let Some(entry) = table.0[index].as_mut().filter(|entry| entry.version == version) {
            entry.unheard &= !(1 << peer);
        }
        table.sweep();
    }
}

impl<B: Board, const N: usize> Service<B> for Agent<'_, '_, B, N> {
    fn task(&self) -> &Task<B> {
        &self.task
    }

    fn is_ready(&mut self) -> bool {
        (0..B::memory().cores).any(|peer| self.is_due(peer))
    }

    fn run(&mut self) {
        for peer in 0..B::memory().cores {
            if self.is_due(peer) {
                let state = core::mem::replace(&mut self.peers[usize::from(peer)], Peer::Idle);
                let paused = |_| Peer::Paused(Timeout::start::<B>(PAUSE));
                self.peers[usize::from(peer)] = self.advance(peer, state).unwrap_or_else(paused);
            }
        }
    }
}
