//! Wild writes over an agent's memory, made by a second debugger.

use std::mem::offset_of;

use ipcscope_link::Link;
use ipcscope_model::Memory;
use ipcscope_wire::command::Lease;
use ipcscope_wire::layout::{LAYOUT_SYMBOL, Layout, MEMORY_SYMBOL};
use ipcscope_wire::rtt::{Channel, Header, ID};
use ipcscope_wire::tables::{Point, Status};
use object::{Object, ObjectSymbol};

use crate::cores::debugger;
use crate::support::{Board, Event, Recording, Report, Running, elf, wait_for};

/// A debugger that knows where the parts of an image's first agent are.
pub struct Bench {
    link: Link,
    agent: u32,
    log: Option<u32>,
    layout: Layout,
}

impl Bench {
    pub fn new(board: &Board, elf: &str) -> Self {
        let (bytes, mut link) = (std::fs::read(elf).unwrap(), debugger(board));
        let file = object::File::parse(&*bytes).unwrap();
        let address = |name| Some(file.symbol_by_name(name)?.address() as u32);
        let mut layout = [0; size_of::<Layout>() / 4];
        link.read(0, address(LAYOUT_SYMBOL).unwrap(), &mut layout).unwrap();
        let (agent, log) = (address(MEMORY_SYMBOL).unwrap(), address("_SEGGER_RTT"));
        Self { link, agent, log, layout: bytemuck::cast(layout) }
    }

    fn read<const N: usize>(&mut self, address: u32) -> [u32; N] {
        let mut words = [0; N];
        self.link.read(0, address, &mut words).unwrap();
        words
    }

    fn write(&mut self, address: u32, words: &[u32]) {
        self.link.write(0, address, words).unwrap();
    }

    fn part(&self, offset: u32) -> u32 {
        self.agent + self.layout.cores.offset + offset
    }

    pub fn is_leased(&mut self) -> bool {
        Lease(self.read::<1>(self.part(self.layout.lease))[0]).is_held()
    }

    /// Of the agent's up-channel and the log's, once both are set up.
    pub fn rtt_modes(&mut self) -> Option<[u32; 2]> {
        let [agent, log] = [self.agent, self.log?].map(|block| {
            let is_set_up = self.read(block) == bytemuck::cast::<_, [u32; 4]>(ID);
            is_set_up.then(|| self.read::<1>(up(block, offset_of!(Channel, flags)))[0] & 3)
        });
        Some([agent?, log?])
    }
}

/// A field of a control block's first up-channel.
fn up(block: u32, field: usize) -> u32 {
    block + (size_of::<Header>() + field) as u32
}

/// Two images that pass numbers to and fro, and a hand on the second one's agent.
fn ping_pong() -> (Board, Bench, Recording, Running) {
    let [first, second] = ["split-core0", "split-core1"].map(elf);
    let board = Board::new(&[&first, &second]);
    let (recording, running) =
        Recording::start(&mut board.attach(&[&first, &second]), |it| it.has_received("pong", 20));
    let bench = Bench::new(&board, &second);
    (board, bench, recording, running)
}

/// Lets core 1 run, ends the trace once it has been heard again, and checks that nothing is false.
fn assert_recovers(mut bench: Bench, recording: &Recording, mut running: Running) {
    // The file lags, so only the agent's own count tells when it has got beyond the last damage.
    let [made] = bench.read(bench.part(bench.layout.status + offset_of!(Status, events) as u32));
    drop(bench);
    // The host adds a few events of its own.
    let is_beyond = |it: &Report| it.cores[1].events + it.cores[1].lost > u64::from(made) + 100;
    let since_ns = recording.await_report(&mut running, is_beyond).duration_ns;
    recording.await_growth("a get that is paired again", &mut running, || {
        let latest = recording.matching::<Event>("get and channel == ping").pop()?;
        latest.latency_ns.filter(|_| latest.time_ns > since_ns)
    });
    running.interrupt();
    let events = recording.events();
    for (kind, channel) in [("get", "ping"), ("put", "pong")] {
        let numbers = events.iter().filter(|it| it.is(kind, channel)).flat_map(|it| it.words());
        assert!(numbers.is_sorted_by(|a, b| a < b), "{channel}");
    }
    assert!(events.iter().rfind(|it| it.is("get", "ping")).unwrap().latency_ns.is_some());
    assert!(events.iter().filter(|it| it.kind == "boot").count() <= 2);
    assert_eq!(recording.verdicts(&["never refuse"]), ["inconclusive"]);
}

#[test]
fn a_wild_write_over_a_ring_is_a_gap_and_the_trace_goes_on() {
    let (_board, mut bench, recording, mut running) = ping_pong();
    // The host takes no address from the control block.
    bench.write(up(bench.agent, offset_of!(Channel, name)), &[0x5000_3010; 3]);
    let (ring, words) = (bench.part(bench.layout.ring.offset), bench.layout.ring.len / 4);
    let mut rng = fastrand::Rng::with_seed(0);
    // It does harm only if some bytes are unread.
    wait_for("the damage to be noticed", || {
        running.assert_alive();
        bench.write(ring, &Vec::from_iter((0..words).map(|_| rng.u32(..))));
        (recording.report().lost != 0).then_some(())
    });
    assert_recovers(bench, &recording, running);
    assert_eq!(recording.report().kinds(), ["ring-garbled"]);
}

#[test]
fn memory_that_reads_as_zeros_is_named_and_the_trace_goes_on() {
    let (_board, mut bench, recording, running) = ping_pong();
    // The words that the host polls, which a halted core leaves alone.
    let polled = up(bench.agent, offset_of!(Channel, write));
    bench.link.halt(1).unwrap();
    let words: [u32; 3] = bench.read(polled);
    // The recording lags, so one look at it does not tell when the host has polled.
    wait_for("the zeros to be noticed", || {
        bench.write(polled, &[0; 3]);
        std::thread::sleep(std::time::Duration::from_millis(50));
        bench.write(polled, &words);
        recording.report().kinds().contains(&"reads-zero").then_some(())
    });
    assert_recovers(bench, &recording, running);
}

#[test]
fn a_core_is_left_out_while_its_tables_are_overwritten() {
    let (_board, mut bench, recording, mut running) = ping_pong();
    let binding = bench.layout.points.offset + offset_of!(Point, binding) as u32;
    let binding = bench.part(binding);
    bench.link.halt(1).unwrap();
    let words: [u32; 6] = bench.read(binding);
    bench.write(binding, &[0xdead_beef; 6]);
    recording.await_report(&mut running, |report| report.is_missing("overwritten"));
    bench.write(binding, &words);
    assert_recovers(bench, &recording, running);
}
