//! rpmsg over two virtio rings, as OpenAMP, RPMsg-Lite and Linux write it.

mod check;
pub(crate) mod endpoints;
mod ledger;
pub(crate) mod message;
mod rewritten;
pub(crate) mod vring;

use std::collections::HashSet;

use ipcscope_model::counted;

use self::ledger::{Balance, Ledger};
use self::message::Header;
use self::vring::{Descriptor, Side, Vring};
use crate::fault::Fault;
use crate::{Buffer, Custody, Doubt, Located, Message, Queue, Reader, Rpmsg};

/// The endpoints of old messages are believed only below this, since their buffers may have been
/// used for anything since.
const ENDPOINTS: u32 = 1 << 16;

const UNSENT: &str = "Which messages those are is not known: the sender seems to have taken buffers that it has not sent.";

/// One direction of a link.
pub(crate) struct Direction {
    link: Rpmsg,
    pub reader: Side,
    /// The address of the reader's private cursor.
    cursor: Option<u32>,
}

impl Direction {
    /// To the remote, and then to the host.
    pub fn both(link: Rpmsg, located: &Located) -> [Self; 2] {
        let cursor = |reader: Side| located.cursors[reader as usize];
        [Side::Remote, Side::Host].map(|reader| Self { link, reader, cursor: cursor(reader) })
    }

    /// What is known of its queue without reading it.
    pub fn queue(&self) -> Queue {
        Queue {
            name: format!("{}-to-{}", self.reader.peer().name(), self.reader.name()),
            kind: "rpmsg",
            address: self.link.vrings[self.reader as usize],
            capacity: Some(self.link.entries),
            ..Queue::default()
        }
    }

    /// Fills in `queue` as far as it can. Free buffers are left unread.
    pub fn read(&self, memory: &mut Reader, queue: &mut Queue) -> Result<(), Fault> {
        let vring = Vring::read(memory, &self.link, self.reader)?;
        let Vring { sent, returned, .. } = &vring;
        queue.indexes = [sent, returned].map(|track| (track.name, track.index.into())).into();
        queue.buffers = vring.pool().iter().enumerate().map(|it| self.buffer(it)).collect();
        self.check_descriptors(memory, &vring)?;
        let (pool, count) = (vring.pool().len(), self.check_count(&vring)?);
        let ledger = Ledger {
            sent: &Self::check_history(&vring, sent, count)?,
            returned: &Self::check_history(&vring, returned, pool - count)?,
            pool,
            outstanding: count,
            is_lazy: vring.is_lazy,
        };
        (1..).zip(ledger.sent).for_each(|(turn, &id)| queue.buffers[id].last_sent = turn);
        let balance = ledger.balance();
        if let Balance::Twice(id) = balance {
            let what = format!("its {} ring offers descriptor {id} twice", returned.name);
            return Err(Fault::released_twice(what, self.reader.name()));
        }
        queue.outstanding = Some(count as u32);
        self.read_cursor(memory, &vring, queue);
        if !vring.is_lazy && pool == 0 {
            queue.notes.push("It has no buffers, so the host has not set it up.".into());
        } else if !vring.is_lazy {
            queue.capacity = Some(pool as u32);
        }
        let Balance::Known { outstanding, unsent, is_certain } = balance else {
            queue.notes.push(UNSENT.into());
            return Ok(());
        };
        if unsent != 0 {
            let buffers = counted(unsent as u64, "buffer");
            queue.notes.push(format!(
                "The sender seems to have taken {buffers} that it has not sent. If it never does that, the reader has released one twice."
            ));
        }
        if is_certain {
            return self.read_messages(memory, &vring, &outstanding, queue);
        }
        // A buffer that was never sent may have anything in it, so a guess proves no corruption.
        let mut guess = queue.clone();
        match self.read_messages(memory, &vring, &outstanding, &mut guess) {
            Ok(()) if guess.messages.is_some() => {
                *queue = Queue { doubt: Some(Doubt::Messages), ..guess };
                queue.notes.push("These messages are uncertain: if the sender takes buffers before it needs them, an old message may stand in place of one. The count is right.".into());
            }
            Err(missing @ Fault::Missing(_)) => return Err(missing),
            _ => queue.notes.push(UNSENT.into()),
        }
        Ok(())
    }

    fn buffer(&self, (index, descriptor): (usize, &Descriptor)) -> Buffer {
        let address = self.locate(descriptor).map_or(descriptor.address, u64::from);
        Buffer { index: Some(index as u16), address, size: descriptor.len, ..Buffer::default() }
    }

    /// Where the probe sees its buffer.
    fn locate(&self, descriptor: &Descriptor) -> Option<u32> {
        u32::try_from(descriptor.address).ok().map(|it| it.wrapping_add(self.link.offset))
    }

    fn read_cursor(&self, memory: &mut Reader, vring: &Vring, queue: &mut Queue) {
        let Some(cursor) = self.cursor.and_then(|address| memory.u16(address).ok()) else { return };
        queue.indexes.push(("cursor", cursor.into()));
        let unread = Some(vring.sent.index.wrapping_sub(cursor).into());
        if unread <= queue.outstanding {
            queue.unread = unread;
        } else {
            let side = self.reader.name();
            queue.notes.push(format!(
                "The {side}'s cursor does not fit the ring; it may be in a cache, or the ELF may be another build."
            ));
        }
    }

    fn read_messages(
        &self,
        memory: &mut Reader,
        vring: &Vring,
        outstanding: &[usize],
        queue: &mut Queue,
    ) -> Result<(), Fault> {
        let pool = vring.pool();
        let named: Option<Vec<_>> = outstanding.iter().map(|&id| self.locate(&pool[id])).collect();
        let Some(named) = named else {
            queue.notes.push("Its buffers lie beyond 4 GiB, and are not read.".into());
            return Ok(());
        };
        let is_doubtful = self.is_rewritten() && !named.is_empty();
        let addresses =
            if is_doubtful { self.recover(memory, vring, outstanding) } else { Some(named) };
        let Some(addresses) = addresses else {
            let why = "the host has reused the descriptors of buffers that it holds";
            queue.notes.push(format!("Which messages those are is not known: {why}."));
            return Ok(());
        };
        let mut seen = HashSet::new();
        if let Some(twice) = addresses.iter().find(|&&address| !seen.insert(address)) {
            return Err(Fault::overwritten(format!("the buffer at {twice:#010x} is sent twice")));
        }
        let are_old = outstanding.get(1).is_some_and(|&id| queue.buffers[id].last_sent == 0);
        let disorder = if is_doubtful && !self.is_in_order(memory, vring, outstanding, &addresses) {
            Some("the host has reused the descriptors of those that it holds")
        } else {
            are_old.then_some("the oldest were sent before the ring's last lap")
        };
        let held = queue.unread.map(|unread| outstanding.len() - unread as usize);
        queue.buffers.iter_mut().for_each(|buffer| buffer.custody = Custody::Free);
        for (place, (&id, &address)) in outstanding.iter().zip(&addresses).enumerate() {
            let buffer = &mut queue.buffers[id];
            buffer.index = buffer.index.filter(|_| buffer.address == u64::from(address));
            (buffer.address, buffer.custody) = (address.into(), Custody::at(place, held));
        }
        let mut messages = Vec::new();
        for (&id, address) in outstanding.iter().zip(addresses) {
            let message = Header::read(memory, address)?.message(memory, pool[id].len)?;
            queue.buffers[id].message = Some(message.clone());
            messages.push(message);
        }
        (queue.messages, queue.doubt) = (Some(messages), disorder.and(Some(Doubt::Order)));
        queue.notes.extend(disorder.map(|why| format!("The messages may be out of order: {why}.")));
        Ok(())
    }
}

/// Reads what the other buffers of `queue` last carried.
pub(crate) fn read_leftovers(memory: &mut Reader, queue: &mut Queue) {
    // In a ring that is corrupt, every descriptor may name the same great stretch.
    let is_sound = queue.outstanding.is_some();
    let mut seen = HashSet::new();
    for buffer in queue.buffers.iter_mut().filter(|it| is_sound && !it.custody.is_outstanding()) {
        if seen.insert(buffer.address) {
            buffer.message = leftover(memory, buffer);
        }
    }
}

fn leftover(memory: &mut Reader, buffer: &Buffer) -> Option<Message> {
    let header = Header::read(memory, buffer.address.try_into().ok()?).ok()?;
    let Header { route: (source, destination), len, flags, .. } = header;
    let is_blank = (source, destination, len) == (0, 0, 0);
    let is_message = !is_blank && flags == 0 && source.max(destination) < ENDPOINTS;
    is_message.then(|| header.message(memory, buffer.size).ok())?
}
