//! Core 0 of the tour, which uses all of the runtime that one healthy board can; see `tour-shared`.
#![no_std]
#![no_main]

mod console;
mod control;
mod dsp;
mod sensor;

use core::convert::Infallible;
use core::time::Duration;

use an521::ipc::{An521, Runtime};
use defmt_rtt as _;
use ipcscope_runtime::{
    Callback, ChannelConfig, Error, Names, Need, Notification, PoolConfig, Racy,
};
use tour_shared::{DSP, HEARTBEAT, LIMIT, Level};

ipcscope_agent::agent!(static AGENT: ipcscope_agent::Agent<1, { 128 * 1024 }, 128, 80>);

const POOLS: [PoolConfig<'_>; 5] = [
    PoolConfig::new("small", 48, 4),
    PoolConfig::new("samples", 2, size_of::<tour_shared::Block>() as u16),
    PoolConfig::new("copies", 8, 40),
    PoolConfig::new("control", 8, 52),
    PoolConfig::new("io", 8, 96),
];

const PLAN: [Need<'_>; 6] = [
    Need::queue("blocks"),
    Need::queue("bus"),
    Need::accumulator("levels"),
    Need::interrupt("alarm"),
    Need::semaphore("board"),
    Need::region("board", 8),
];

static PEAK: Racy<An521> = Racy::new("peak", 0);
static ALARM_BLOCK: Racy<An521> = Racy::new("alarm block", 0);
static ON_LEVEL: Callback<An521, Level> =
    Callback::new("level", |level| PEAK.set(level.peak.into()));
static ON_ALARM: Callback<An521, Level> =
    Callback::new("alarm", |level| ALARM_BLOCK.set(level.block.into()));

#[cortex_m_rt::entry]
fn main() -> ! {
    an521::start(&AGENT, "app");
    let Err(error) = run(an521::ipc::init_with(&POOLS, &PLAN));
    panic!("the app cannot start: {error}");
}

fn run(runtime: Runtime) -> Result<Infallible, Error> {
    let batches = Notification::Accumulated { watermark: 6, timeout: Duration::from_millis(200) };
    let small = |name| ChannelConfig::new(name, "small").capture(4);
    let levels = runtime.create_typed(small("levels").notification(batches))?;
    ON_LEVEL
        .attach(levels)
        .and(ON_ALARM.attach(runtime.create_typed(small("alarm"))?))
        .map_err(|_| Error::Busy)?;

    let router = runtime.router("control")?;
    let _running = dsp::start(runtime, || router.connect(DSP, Duration::ZERO).is_ok())?;
    defmt::info!("core {=u8} has passed its self-test, and runs", DSP);
    let (names, heartbeat) =
        (Names::<_, 4>::new(&router, &[DSP]), HEARTBEAT.sender(&router, LIMIT));
    let mut handlers = [&mut names.handler() as _];
    runtime.run(&mut [
        &mut sensor::start(runtime)?,
        &mut control::task(runtime, &router, &names, &heartbeat)?,
        &mut console::task(runtime, &names)?,
        &mut heartbeat.on_done(|_| {}),
        &mut router.server(&mut handlers)?,
        &mut names.agent(),
    ])
}
