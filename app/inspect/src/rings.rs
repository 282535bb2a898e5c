//! Reading the snapshot's rings, whatever their kind.

use ipcscope_model::Memory;

use crate::fault::Fault;
use crate::rpmsg::{self, Direction, endpoints};
use crate::{Custody, Icmsg, Inspection, Located, Queue, Reader, Ring, Snapshot};

/// One queue of a ring.
enum Lane {
    Rpmsg(Direction),
    Icmsg(Icmsg),
}

impl Lane {
    fn all(located: &Located) -> Vec<Self> {
        match located.ring {
            Ring::Rpmsg(link) => Direction::both(link, located).map(Self::Rpmsg).into(),
            Ring::Icmsg(icmsg) => vec![Self::Icmsg(icmsg)],
        }
    }

    fn read(&self, memory: &mut Reader) -> (Queue, Result<(), Fault>) {
        let mut queue = match self {
            Self::Rpmsg(direction) => direction.queue(),
            Self::Icmsg(icmsg) => icmsg.queue(),
        };
        let result = match self {
            Self::Rpmsg(direction) => direction.read(memory, &mut queue),
            Self::Icmsg(icmsg) => icmsg.read(memory, &mut queue),
        };
        (queue, result)
    }

    fn is_sound(&self, memory: &mut Reader) -> bool {
        !matches!(self.read(memory).1, Err(Fault::Corrupt { .. }))
    }
}

impl Located {
    /// Whether it breaks no invariant in `memory`.
    pub(crate) fn is_sound(&self, memory: &mut Reader) -> bool {
        Lane::all(self).iter().all(|lane| lane.is_sound(memory))
    }
}

impl Snapshot {
    /// Copies its rings from a `target` whose cores may be running.
    pub fn settle_rings(&mut self, target: &mut dyn Memory) {
        let mut sound = Vec::new();
        for lane in Vec::from_iter(self.rings.iter().flat_map(Lane::all)) {
            // Old messages need not hold still, and waiting for them to would take long.
            let address = self.copy(target, |memory| {
                let (mut queue, _) = lane.read(memory);
                rpmsg::read_leftovers(memory, &mut queue);
                queue.address
            });
            if self.settle(target, address, |memory| lane.is_sound(memory)) {
                sound.push((address, lane));
            }
        }
        // A later reading may have strayed over an earlier one, and torn it.
        sound.retain(|(_, lane)| !lane.is_sound(&mut Reader::new(&mut &self.memory)));
        self.moving.extend(sound.into_iter().map(|(address, _)| address));
    }
}

impl Inspection {
    pub(crate) fn read_rings(&mut self, snapshot: &Snapshot) {
        let mut dump = &snapshot.memory;
        let memory = &mut Reader::new(&mut dump);
        for (ring, located) in snapshot.rings.iter().enumerate() {
            let (first, mut readers) = (self.queues.len(), Vec::new());
            for lane in Lane::all(located) {
                let (mut queue, result) = lane.read(memory);
                (queue.ring, queue.name) = (Some(ring), self.unused_name(&queue.name));
                if snapshot.moving.contains(&queue.address) {
                    blur(&mut queue);
                }
                rpmsg::read_leftovers(memory, &mut queue);
                let fault = result.err();
                self.findings.extend(fault.and_then(|it| it.report(&mut queue, located.sureness)));
                self.queues.push(queue);
                if let Lane::Rpmsg(direction) = lane {
                    readers.push(direction.reader);
                }
            }
            let queues = readers.into_iter().zip(&self.queues[first..]);
            self.endpoints.extend(endpoints::of(ring, queues));
        }
    }

    /// `name`, with a number after it if a queue has it already.
    fn unused_name(&self, name: &str) -> String {
        let is_namesake = |queue: &&Queue| queue.name.split('.').next() == Some(name);
        match self.queues.iter().filter(is_namesake).count() {
            0 => name.into(),
            others => format!("{name}.{}", others + 1),
        }
    }
}

/// Keeps only what a torn reading is good for.
fn blur(queue: &mut Queue) {
    (queue.is_moving, queue.unread, queue.messages, queue.doubt) = (true, None, None, None);
    queue.buffers.iter_mut().for_each(|buffer| buffer.custody = Custody::Unknown);
    queue.notes = vec!["It changed during every reading, so it is not hung.".into()];
}
