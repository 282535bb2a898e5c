//! Rings that the tests build, by playing both ends as the libraries do.

use std::collections::VecDeque;

use fastrand::Rng;
use ipcscope_inspect::{Dialect, Dump, Icmsg, Located, Ring, Rpmsg, Snapshot, Sureness};

pub const BASE: u32 = 0x2004_0000;
/// The vrings, by the side that reads each.
pub const TO_HOST: usize = 0;
pub const TO_REMOTE: usize = 1;

/// Memory from [`BASE`] on.
#[derive(Clone, Default)]
pub struct Ram(pub Vec<u8>);

impl Ram {
    pub fn put(&mut self, address: u32, bytes: &[u8]) {
        let start = (address - BASE) as usize;
        self.0.resize(self.0.len().max(start + bytes.len()), 0);
        self.0[start..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn put_words(&mut self, address: u32, words: &[u32]) {
        self.put(address, &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())));
    }

    pub fn half(&self, address: u32) -> u16 {
        let start = (address - BASE) as usize;
        u16::from_le_bytes([self.0[start], self.0[start + 1]])
    }

    pub fn snapshot(&self, rings: &[Ring]) -> Snapshot {
        let mut memory = Dump::default();
        _ = memory.add(BASE, self.0.clone());
        let rings = rings.iter().map(|&ring| Located::new(ring, Sureness::Given, "")).collect();
        Snapshot { memory, rings, ..Snapshot::default() }
    }
}

/// A message that is outstanding.
#[derive(Clone)]
pub struct Sent {
    pub route: (u32, u32),
    pub payload: Vec<u8>,
    pub buffer: u32,
    id: u16,
}

#[derive(Default)]
pub struct Direction {
    pub held: Vec<Sent>,
    pub unread: VecDeque<Sent>,
    /// What the writer can take next: descriptors and their buffers.
    free: VecDeque<(u16, u32)>,
    /// What it has taken, and not sent.
    pub unsent: Vec<(u16, u32)>,
    /// An OpenAMP host's unused descriptors, of which it takes the last.
    spare: Vec<u16>,
    /// The reader's private count of what it has read.
    pub cursor: u16,
}

pub struct Link {
    pub ram: Ram,
    pub geometry: Rpmsg,
    pub size: u32,
    pub directions: [Direction; 2],
    pub has_hoarded: bool,
    /// The buffers that an OpenAMP host has yet to send for the first time.
    fresh: VecDeque<(u16, u32)>,
}

impl Link {
    pub fn new(dialect: Dialect, entries: u32, align: u32, size: u32) -> Self {
        let stride =
            (18 * entries + 6).next_multiple_of(align) + (8 * entries + 6).next_multiple_of(align);
        let geometry = Rpmsg { vrings: [BASE, BASE + stride], entries, align, dialect, offset: 0 };
        let ram = Ram(vec![0; (2 * stride + 2 * entries * size) as usize]);
        let (directions, fresh) = Default::default();
        let mut link = Self { ram, geometry, size, directions, has_hoarded: false, fresh };
        for (vring, id) in
            [TO_HOST, TO_REMOTE].into_iter().flat_map(|it| (0..entries).map(move |id| (it, id)))
        {
            let buffer = BASE + 2 * stride + (vring as u32 * entries + id) * size;
            let next = if id + 1 == entries { 1 << 15 } else { id + 1 };
            link.ram.put_words(link.descriptor(vring, id as u16) + 12, &[next << 16]);
            if vring == TO_REMOTE && dialect == Dialect::OpenAmp {
                link.fresh.push_back((id as u16, buffer));
            } else {
                link.describe(vring, id as u16, buffer);
                link.give_back(vring, id as u16, buffer);
            }
        }
        link
    }

    /// One of any geometry, after any traffic, with messages held and released in any order.
    pub fn random(rng: &mut Rng) -> Self {
        let dialect = if rng.bool() { Dialect::OpenAmp } else { Dialect::RpmsgLite };
        let (entries, align) = (2 << rng.u32(..5), [4, 8, 16, 64, 4096][rng.usize(..5)]);
        let mut link = Self::new(dialect, entries, align, 4 * rng.u32(8..130));
        (0..rng.usize(..200)).for_each(|_| link.act(rng));
        link
    }

    pub fn act(&mut self, rng: &mut Rng) {
        let (vring, len) = (rng.usize(..2), rng.usize(..=self.size as usize - 16));
        match rng.usize(..3) {
            0 => self.send(vring, (rng.u32(1..4), 30), &bytes(rng, len)),
            1 => self.receive(vring),
            _ => self.release(vring, rng.usize(..2)),
        }
    }

    pub fn ring(&self) -> Ring {
        Ring::Rpmsg(self.geometry)
    }

    pub fn snapshot(&self) -> Snapshot {
        self.ram.snapshot(&[self.ring()])
    }

    pub fn outstanding(&self, vring: usize) -> Vec<&Sent> {
        self.directions[vring].held.iter().chain(&self.directions[vring].unread).collect()
    }

    pub fn descriptor(&self, vring: usize, id: u16) -> u32 {
        self.geometry.vrings[vring] + 16 * u32::from(id)
    }

    pub fn available(&self, vring: usize) -> u32 {
        self.geometry.vrings[vring] + 16 * self.geometry.entries
    }

    pub fn used(&self, vring: usize) -> u32 {
        let event = if self.geometry.dialect == Dialect::OpenAmp { 2 } else { 0 };
        let end = self.available(vring) + 4 + 2 * self.geometry.entries + event;
        end.next_multiple_of(self.geometry.align)
    }

    /// Takes a buffer to send, and keeps it.
    pub fn hoard(&mut self, vring: usize) {
        let direction = &mut self.directions[vring];
        direction.unsent.extend(direction.free.pop_front());
        self.has_hoarded = true;
    }

    /// Sends the last buffer that was kept, or else as usual.
    pub fn send_hoarded(&mut self, vring: usize, route: (u32, u32), payload: &[u8]) {
        let direction = &mut self.directions[vring];
        direction.unsent.pop().into_iter().for_each(|it| direction.free.push_front(it));
        self.send(vring, route, payload);
    }

    /// Does nothing if there is no buffer.
    pub fn send(&mut self, vring: usize, route: (u32, u32), payload: &[u8]) {
        let free = self.directions[vring].free.pop_front();
        let fresh = || (vring == TO_REMOTE).then(|| self.fresh.pop_front()).flatten();
        let Some((id, buffer)) = free.or_else(fresh) else { return };
        self.ram.put_words(buffer, &[route.0, route.1, 0, payload.len() as u32]);
        self.ram.put(buffer + 16, payload);
        self.describe(vring, id, buffer);
        self.publish(vring, vring == TO_HOST, id);
        self.directions[vring].unread.push_back(Sent {
            route,
            payload: payload.into(),
            buffer,
            id,
        });
    }

    /// Has the reader hold the oldest unread message, if there is one.
    pub fn receive(&mut self, vring: usize) {
        let (is_marked, direction) = (self.is_rewritten(vring), &mut self.directions[vring]);
        let Some(message) = direction.unread.pop_front() else { return };
        if is_marked {
            let slot = u32::from(direction.cursor) % self.geometry.entries;
            self.ram.put_words(message.buffer + 8, &[1 << 16 | slot]);
            direction.spare.push(message.id);
        }
        direction.cursor = direction.cursor.wrapping_add(1);
        direction.held.push(message);
    }

    /// Has it release one of those that it holds, if it holds so many.
    pub fn release(&mut self, vring: usize, place: usize) {
        if place < self.directions[vring].held.len() {
            let Sent { id, buffer, .. } = self.directions[vring].held.remove(place);
            let id = self.directions[vring].spare.pop().unwrap_or(id);
            self.ram.put(buffer + 10, &[0, 0]);
            self.describe(vring, id, buffer);
            self.give_back(vring, id, buffer);
        }
    }

    /// Sends a message, and has it read and released.
    pub fn pass(&mut self, vring: usize, route: (u32, u32), payload: &[u8]) {
        self.send(vring, route, payload);
        self.receive(vring);
        self.release(vring, self.directions[vring].held.len() - 1);
    }

    pub fn release_twice(&mut self, vring: usize, place: usize) {
        let Sent { id, buffer, .. } = self.directions[vring].held[place];
        self.release(vring, place);
        self.give_back(vring, id, buffer);
    }

    pub fn is_rewritten(&self, vring: usize) -> bool {
        vring == TO_HOST && self.geometry.dialect == Dialect::OpenAmp
    }

    fn give_back(&mut self, vring: usize, id: u16, buffer: u32) {
        self.publish(vring, vring == TO_REMOTE, id);
        self.directions[vring].free.push_back((id, buffer));
    }

    fn describe(&mut self, vring: usize, id: u16, buffer: u32) {
        let is_writable = vring == TO_HOST || self.geometry.dialect == Dialect::RpmsgLite;
        self.ram.put_words(self.descriptor(vring, id), &[buffer, 0, self.size]);
        self.ram.put(self.descriptor(vring, id) + 12, &[2 * u8::from(is_writable)]);
    }

    fn publish(&mut self, vring: usize, as_used: bool, id: u16) {
        let ring = if as_used { self.used(vring) } else { self.available(vring) };
        let index = self.ram.half(ring + 2);
        let slot = u32::from(index) % self.geometry.entries;
        match as_used {
            true => self.ram.put_words(ring + 4 + 8 * slot, &[id.into(), self.size]),
            false => self.ram.put(ring + 4 + 2 * slot, &id.to_le_bytes()),
        }
        self.ram.put(ring + 2, &index.wrapping_add(1).to_le_bytes());
    }
}

/// One direction of an icmsg link.
pub struct Packets {
    pub ram: Ram,
    pub geometry: Icmsg,
    pub unread: VecDeque<Vec<u8>>,
}

impl Packets {
    /// One whose greeting is unread.
    pub fn new(geometry: Icmsg) -> Self {
        let ram = Ram(vec![0; (geometry.base - BASE + geometry.size) as usize]);
        let mut packets = Self { ram, geometry, unread: [].into() };
        packets.send(b"Em1l1K0rn3li4");
        packets
    }

    pub fn random(rng: &mut Rng) -> Self {
        let mut packets = Self::new(Icmsg::new(BASE, 64 * rng.u32(4..32), 4 << rng.u32(..4)));
        (0..rng.usize(..400)).for_each(|_| packets.act(rng));
        packets
    }

    pub fn act(&mut self, rng: &mut Rng) {
        let len = rng.usize(..40);
        if rng.bool() { self.send(&bytes(rng, len)) } else { self.receive() }
    }

    pub fn ring(&self) -> Ring {
        Ring::Icmsg(self.geometry)
    }

    /// Does nothing if there is no room.
    pub fn send(&mut self, payload: &[u8]) {
        let Icmsg { base, size, align, data } = self.geometry;
        let used: u32 = self.unread.iter().map(|it| stride(it)).sum();
        if used + stride(payload) < size - data {
            let (write, [high, low]) =
                (self.ram.half(base + align), (payload.len() as u16).to_be_bytes());
            for (offset, byte) in (u32::from(write)..).zip([high, low, 0, 0].iter().chain(payload))
            {
                self.ram.put(base + data + offset % (size - data), &[*byte]);
            }
            self.advance(base + align, payload);
            self.unread.push_back(payload.into());
        }
    }

    pub fn receive(&mut self) {
        if let Some(payload) = self.unread.pop_front() {
            self.advance(self.geometry.base, &payload);
        }
    }

    fn advance(&mut self, index: u32, payload: &[u8]) {
        let next = u32::from(self.ram.half(index)) + stride(payload);
        self.ram.put_words(index, &[next % (self.geometry.size - self.geometry.data)]);
    }
}

fn stride(payload: &[u8]) -> u32 {
    4 + payload.len().next_multiple_of(4) as u32
}

pub fn bytes(rng: &mut Rng, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    rng.fill(&mut bytes);
    bytes
}

/// What a sender of `name` puts in a message to the name service.
pub fn announcement(name: &[u8], address: u32, flags: u32) -> Vec<u8> {
    let mut name = [name, b"\0leftovers on the sender's stack"].concat();
    name.truncate(32);
    [&name[..], &address.to_le_bytes(), &flags.to_le_bytes()].concat()
}
