//! The tour's channels: virtual, accumulated, copied, chained, a port and a console.

use ipcscope_agent::{ChannelKind, Id, Name, Object, Phase, PortLane, Property, Spec};
use ipcscope_wire::io::{Call, Mode, Reply, Request, console};

use super::{Cores, channel};

const DESCRIPTORS: u16 = 4;

pub struct Messages {
    left: Id,
    right: Id,
    samples: Id,
    frames: Id,
    near: (Id, u16),
    far: (Id, u16),
    port: Id,
    /// How many messages each lane of the port has had.
    numbers: [u32; 6],
    requests: Id,
    replies: Id,
    sequence: u8,
}

impl Messages {
    pub(super) fn new(cores: &mut Cores) -> Self {
        let tracer = cores.on(0);
        let make = |key, name, capacity, size, kind| {
            tracer.create(channel(key, name, capacity, size).of_kind(kind))
        };
        let pool = |key, name| {
            let pool = Object::pool(key, Name::Copied(name), DESCRIPTORS.into(), 64);
            (tracer.create(pool), DESCRIPTORS)
        };
        let bus = make(1, "bus", 8, 4, ChannelKind::Queue);
        let made = Self {
            samples: make(2, "samples", 8, 4, ChannelKind::Queue),
            left: make(3, "left", 8, 4, ChannelKind::Virtual),
            right: make(4, "right", 8, 4, ChannelKind::Virtual),
            frames: make(5, "frames", 4, 128, ChannelKind::Dma),
            port: make(6, "motor", 1, 12, ChannelKind::Port),
            requests: make(7, "io", 1, 64, ChannelKind::Io),
            replies: make(8, "io.reply", 1, 64, ChannelKind::Io),
            near: pool(1, "near"),
            far: pool(2, "far"),
            numbers: [0; 6],
            sequence: 0,
        };
        tracer.describe(made.left, Property::Carrier(bus));
        tracer.describe(made.right, Property::Carrier(bus));
        tracer.describe(made.samples, Property::Accumulator { watermark: 3, timeout_us: 500_000 });
        tracer.describe(made.replies, Property::Replies(made.requests));
        made
    }

    pub(super) fn round(&mut self, cores: &mut Cores, round: u32) {
        let virtuals = [self.left, self.right, self.left];
        virtuals.iter().for_each(|&id| cores.record(0, Spec::put(id), 0, 0));
        virtuals.iter().for_each(|&id| cores.record(1, Spec::get(id), 0, 0));
        self.accumulate(cores, if round.is_multiple_of(4) { 1 } else { 3 });
        self.copy_a_chain(cores);
        self.ask(cores, round);
        (0..3).for_each(|step| self.post(cores, PortLane::Tell, true, [round, step, 7]));
        self.take(cores, PortLane::Tell, true);
        self.print(cores, format!("round {round}\n").as_bytes());
    }

    pub(super) fn leave_waiting(&mut self, cores: &mut Cores) {
        for id in [self.left, self.right, self.samples, self.samples] {
            cores.record(0, Spec::put(id), 0, 0);
        }
        (1..=2).for_each(|step| self.post(cores, PortLane::Tell, true, [99, step, 0x2000_0000]));
        cores.point(0, Spec::ask(self.port, 1)).ask(Phase::Asked, 0);
        self.post(cores, PortLane::Ask, false, [0; 3]);
        self.request(cores, (Call::Open, 0, Mode::Create as u8), b"log.txt", (3, b""));
        self.print(cores, b"name? ");
        self.request(cores, (Call::Read, console::INPUT, 0), b"", (4, b"Ada\n"));
        self.request(cores, (Call::Write, console::ERRORS, 0), b"too hot\n", (8, b""));
    }

    fn accumulate(&self, cores: &mut Cores, count: u32) {
        (0..count).for_each(|_| cores.record(0, Spec::put(self.samples), 0, 0));
        match count {
            3 => cores.point(0, Spec::notify(self.samples)).notify(),
            _ => cores.record(1, Spec::expire(self.samples), 0, 0),
        }
        (0..count).for_each(|_| cores.record(1, Spec::get(self.samples), 0, 0));
    }

    /// `near[1]` is copied to `far[2]`, which leaves with `near[3]` chained to it.
    fn copy_a_chain(&self, cores: &mut Cores) {
        let (near, far) = (self.near.0, self.far.0);
        cores.record(0, Spec::alloc(near, DESCRIPTORS), 1, 0);
        cores.record(0, Spec::clean(near, DESCRIPTORS), 1, 0);
        cores.record(0, Spec::alloc(near, DESCRIPTORS), 3, 0);
        cores.record(0, Spec::copy(self.far, self.near), 2, 1);
        cores.pass(46);
        cores.record(0, Spec::chain(self.near, self.far), 3, 2);
        cores.record(0, Spec::put(self.frames).descriptors(far, DESCRIPTORS).lengths(128), 2, 100);
        cores.record(0, Spec::free(near, DESCRIPTORS), 1, 0);
        cores.record(1, Spec::get(self.frames), 0, 0);
        cores.record(1, Spec::invalidate(far, DESCRIPTORS), 2, 0);
        cores.record(1, Spec::free(far, DESCRIPTORS), 2, 0);
        cores.record(1, Spec::free(near, DESCRIPTORS), 3, 0);
    }

    /// Core 1 serves the port, and misses each tenth ask.
    fn ask(&mut self, cores: &mut Cores, round: u32) {
        cores.point(0, Spec::ask(self.port, 1)).ask(Phase::Asked, 0);
        self.post(cores, PortLane::Ask, false, [round, 0, 0]);
        if round % 10 == 5 {
            return cores.point(0, Spec::ask(self.port, 1)).ask(Phase::Abandoned, 0);
        }
        self.take(cores, PortLane::Ask, false);
        self.post(cores, PortLane::Answer, true, [round, 1, 0]);
        self.take(cores, PortLane::Answer, true);
        cores.point(0, Spec::ask(self.port, 1)).ask(Phase::Answered, 0);
    }

    fn post(&mut self, cores: &mut Cores, role: PortLane, serving: bool, words: [u32; 3]) {
        let lane = role.lane(serving);
        let point = cores.point(serving.into(), Spec::put(self.port).lane(lane).capture(12));
        point.capture(bytemuck::bytes_of(&words));
        point.record(0, 0);
        self.numbers[usize::from(lane)] += 1;
    }

    fn take(&self, cores: &mut Cores, role: PortLane, from_server: bool) {
        let lane = role.lane(from_server);
        let point = cores.point((!from_server).into(), Spec::get(self.port).lane(lane).newest());
        point.record_numbered(self.numbers[usize::from(lane)] - 1, 0, 0);
    }

    fn print(&mut self, cores: &mut Cores, text: &[u8]) {
        self.request(cores, (Call::Write, console::OUTPUT, 0), text, (text.len() as u32, b""));
    }

    /// Core 1 asks, and core 0 replies.
    fn request(
        &mut self,
        cores: &mut Cores,
        (call, file, how): (Call, u8, u8),
        body: &[u8],
        (value, read): (u32, &[u8]),
    ) {
        self.sequence += 1;
        let sequence = self.sequence;
        let request = Request { sequence, call: call as u8, file, how, amount: 0 };
        let reply = Reply { sequence, failure: 0, spare: 0, value };
        let request = (1, self.requests, [bytemuck::bytes_of(&request), body].concat());
        let reply = (0, self.replies, [bytemuck::bytes_of(&reply), read].concat());
        for (core, id, bytes) in [request, reply] {
            let point = cores.point(core, Spec::put(id).lengths(64).capture(64));
            point.capture(&bytes);
            point.record(0, bytes.len() as u32);
            cores.record(1 - core, Spec::get(id), 0, 0);
        }
    }
}
