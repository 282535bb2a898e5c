//! Whole messages, sent and then received, through the runtime and through embassy-sync.
//!
//! One core plays both ends. The runtime is laid out for two, and pays for every barrier. embassy's
//! lock only masks interrupts; between cores it would need a spinlock as well.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

#[path = "../exchange.rs"]
mod exchange;

use core::cell::Cell;
use core::hint::black_box;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex as Lock;
use exchange::{exchange, host};
use ipcscope_cost_firmware::board;
use ipcscope_cost_firmware::reader::Reader;
use ipcscope_runtime::{Board, ChannelConfig, Memory, Notification, PoolConfig, Runtime, Shared};

const DEPTH: usize = 8;

static SHARED: Shared<2, 8, DEPTH, 16, 4096, 1> = Shared::new();
/// Stands in for the register that rings a core.
static DOORBELL: AtomicU32 = AtomicU32::new(0);

struct Chip;

// SAFETY: one core, with no cache.
unsafe impl Board for Chip {
    const TICK_HZ: u32 = 1;

    #[inline(always)]
    fn memory() -> Memory {
        SHARED.memory()
    }

    #[inline(always)]
    fn core() -> u8 {
        board::core_id()
    }

    fn ring(core: u8) {
        cortex_m::asm::dsb();
        DOORBELL.store(core.into(), Relaxed);
    }

    fn sleep() {}

    fn ticks() -> u32 {
        0
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let host = &mut host();
    // SAFETY: once, on the only core.
    let runtime = unsafe { Runtime::<Chip>::init(&[PoolConfig::new("pool", 16, 256)]) }.unwrap();
    of_size::<1>(runtime, host, ["embassy-4", "send-4", "in-place-4"]);
    of_size::<16>(runtime, host, ["embassy-64", "send-64", "in-place-64"]);
    of_size::<64>(runtime, host, ["embassy-256", "send-256", "in-place-256"]);

    let mut rung =
        runtime.create_typed::<[u32; 1]>(ChannelConfig::new("doorbell-4", "pool")).unwrap();
    // A reader that has waited as a future is rung even by its own core.
    _ = core::pin::pin!(rung.get_async())
        .poll(&mut core::task::Context::from_waker(core::task::Waker::noop()));
    through(runtime, host, "doorbell-4", rung);
    let captured = polled("captured-4").capture(4);
    through(runtime, host, "captured-4", runtime.create_typed::<[u32; 1]>(captured).unwrap());
    let queue = runtime.create_queue("queue", DEPTH as u16).unwrap();
    through(
        runtime,
        host,
        "virtual-4",
        queue.create_typed::<[u32; 1]>(polled("virtual-4")).unwrap(),
    );

    let mut reader = runtime.create_typed::<[u32; 1]>(polled("two-lines-4")).unwrap();
    let writer = runtime.find_typed::<[u32; 1]>("two-lines-4", Duration::ZERO).unwrap();
    let turn = Cell::new(false);
    let send = |message: &[u32; 1]| {
        let buffer = writer.alloc_with(*message).unwrap();
        // The arms differ in their lines.
        match turn.replace(!turn.get()) {
            true => writer.put(buffer).unwrap(),
            false => writer.put(buffer).unwrap(),
        }
    };
    exchange(host, "two-lines-4", send, || _ = black_box(&*reader.try_get().unwrap()));
    drop((reader, writer));
    board::exit(true)
}

fn polled(name: &str) -> ChannelConfig<'_> {
    ChannelConfig::new(name, "pool").notification(Notification::Polled)
}

fn of_size<const WORDS: usize>(runtime: Runtime<Chip>, host: &mut Reader, names: [&str; 3]) {
    let [embassy, copied, in_place] = names;
    let peer = embassy_sync::channel::Channel::<Lock, [u32; WORDS], DEPTH>::new();
    let peer = black_box(&peer);
    exchange(
        host,
        embassy,
        |message| peer.try_send(*message).unwrap(),
        || {
            black_box(&peer.try_receive().unwrap());
        },
    );

    through(runtime, host, copied, runtime.create_typed::<[u32; WORDS]>(polled(copied)).unwrap());

    let (mut reader, writer) =
        (runtime.create(polled(in_place)).unwrap(), runtime.find(in_place).unwrap());
    let send = |_: &[u32; WORDS]| {
        let mut buffer = writer.alloc(4 * WORDS).unwrap();
        black_box(&mut *buffer);
        writer.put(buffer).unwrap();
    };
    exchange(host, in_place, send, || _ = black_box(&*reader.try_get().unwrap()));
}

fn through<const WORDS: usize>(
    runtime: Runtime<Chip>,
    host: &mut Reader,
    name: &str,
    mut reader: ipcscope_runtime::Reader<Chip, [u32; WORDS]>,
) {
    let writer = runtime.find_typed::<[u32; WORDS]>(name, Duration::ZERO).unwrap();
    exchange(
        host,
        name,
        |message| writer.send(message).unwrap(),
        || {
            black_box(&*reader.try_get().unwrap());
        },
    );
}
