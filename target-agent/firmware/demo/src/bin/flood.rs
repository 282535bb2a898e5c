//! Both cores write to `flood` as fast as they can, which is more than any probe can trace.
//!
//! A message is its writer's core and that writer's own count. They look for room before they
//! try, so the only events are each message's alloc, put, get and free.
//!
//! A number injected on `flood.limit` stops each writer once it has sent that many. Core 0 then
//! reports on `flood.totals` how many each core sent and how many it received.
#![no_std]
#![no_main]

use core::convert::Infallible;
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use an521::ipc::{Runtime, Writer, connect};
use an521::time::sleep_ticks;
use ipcscope_agent::Agent;
use ipcscope_runtime::{ChannelConfig, Error, Notification, PoolConfig};

ipcscope_agent::agent!(static AGENT: Agent<2, 4096>);

const DEPTH: u16 = 8;
/// Far more buffers than can be in flight, so that no alloc fails.
const POOLS: [PoolConfig<'_>; 2] =
    [PoolConfig::new("packets", 8 * DEPTH, 8), PoolConfig::new("reports", 4, 12)];
const TICKS_A_REPORT: u32 = 20;
const ENDLESS: u32 = u32::MAX;

static LIMIT: AtomicU32 = AtomicU32::new(ENDLESS);
static CORE1_SENT: AtomicU32 = AtomicU32::new(0);
static CORE1_DONE: AtomicBool = AtomicBool::new(false);

struct Source {
    flood: Writer,
    sent: u32,
}

impl Source {
    fn new(runtime: Runtime) -> Self {
        Self { flood: connect(runtime, "flood"), sent: 0 }
    }

    fn is_done(&self) -> bool {
        let limit = LIMIT.load(Ordering::Relaxed);
        limit != ENDLESS && self.sent >= limit
    }

    fn fill_lane(&mut self) {
        while !self.is_done() && self.flood.has_room() {
            let message = [an521::core_id().into(), self.sent];
            if self.flood.send(bytemuck::bytes_of(&message)).is_ok() {
                self.sent = self.sent.wrapping_add(1);
            }
        }
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    an521::start(&AGENT, "sink");
    let Err(error) = sink(an521::ipc::init(&POOLS));
    panic!("{error}");
}

fn source(runtime: Runtime) {
    an521::start(&AGENT, "source");
    let mut source = Source::new(runtime);
    while !source.is_done() {
        source.fill_lane();
        an521::relax();
    }
    CORE1_SENT.store(source.sent, Ordering::Relaxed);
    CORE1_DONE.store(true, Ordering::Release);
}

fn sink(runtime: Runtime) -> Result<Infallible, Error> {
    let polled = |name, pool| ChannelConfig::new(name, pool).notification(Notification::Polled);
    let mut flood = runtime.create(polled("flood", "packets").depth(DEPTH).capture(8))?;
    let mut limits = runtime.create(polled("flood.limit", "reports").depth(1).capture(4))?;
    let mut reports = runtime.create(polled("flood.totals", "reports").depth(1).capture(12))?;
    let totals = runtime.find("flood.totals")?;
    let mut own = Source::new(runtime);
    an521::spawn(move || source(runtime));

    let mut received = 0_u32;
    while !(own.is_done() && CORE1_DONE.load(Ordering::Acquire) && flood.is_empty()) {
        if let Some(Ok(limit)) = limits.try_get().map(|bytes| (*bytes).try_into()) {
            LIMIT.fetch_min(u32::from_le_bytes(limit), Ordering::Relaxed);
        }
        own.fill_lane();
        for _ in 0..flood.len() {
            received = received.wrapping_add(flood.try_get().is_some().into());
        }
        an521::relax();
    }

    let report = [own.sent, CORE1_SENT.load(Ordering::Relaxed), received];
    loop {
        _ = totals.send(bytemuck::bytes_of(&report));
        while reports.try_get().or_else(|| limits.try_get()).is_some() {}
        sleep_ticks(TICKS_A_REPORT);
    }
}
