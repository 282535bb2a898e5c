//! Core 1 of the tour; see `tour-shared`. Its first run is a self-test, and its second never ends.
#![no_std]
#![no_main]

use core::cell::{Cell, RefCell};
use core::convert::Infallible;
use core::fmt::Write;
use core::sync::atomic::Ordering::Relaxed;

use an521::ipc::{An521, Reader, Runtime, Task};
use ipcscope_runtime::proxy::{Loopback, Proxy};
use ipcscope_runtime::{ChannelConfig, Error, Incoming, Local, Names, Service, io};
use tour_shared::{Block, HEARTBEAT, LIMIT, Level, Mode, POWER, board};

ipcscope_agent::agent!(static AGENT: ipcscope_agent::Agent<1, { 128 * 1024 }, 128, 80>);

/// Weights that add up to 16.
type Taps = [u8; 4];

const QUIET: u16 = 1500;

static ANALYSE: Task = Task::new("analyse");
static ANSWER: Task = Task::new("answer").priority(1);

#[cortex_m_rt::entry]
fn main() -> ! {
    an521::start(&AGENT, "dsp");
    #[allow(unsafe_code)]
    // SAFETY: only a runtime that is set up can launch this.
    let runtime = unsafe { an521::ipc::join() };
    let is_tested = runtime.region("board").unwrap()[board::TESTED].load(Relaxed) != 0;
    let taps = read_taps(runtime, is_tested).unwrap();
    if !is_tested {
        an521::exit((peak(&[160; _], &taps) != 160).into());
    }
    let Err(error) = run(runtime, taps);
    panic!("the DSP cannot start: {error}");
}

fn read_taps(runtime: Runtime, is_tested: bool) -> Result<Taps, io::Error> {
    let (app, mut taps) = (io::Client::of_core(runtime, "io", "io", LIMIT)?, Taps::default());
    app.open("taps", io::Mode::Read)?.fill(&mut taps)?;
    let purpose = if is_tested { "filtering with" } else { "testing" };
    _ = writeln!(app.console(), "{purpose} the taps {taps:?}");
    Ok(taps)
}

fn run(runtime: Runtime, taps: Taps) -> Result<Infallible, Error> {
    let mut proxy: Proxy<_, _> = Proxy::new(runtime, "proxy", Loopback::default());
    proxy.export_typed::<Level>(ChannelConfig::new("uplink", "small").capture(4), "downlink")?;
    proxy.import("downlink")?;
    let (latest, port) = (Cell::new(0), RefCell::new(runtime.serve_port("status")?));
    let tell = |level: Level| {
        latest.set(level.peak);
        _ = port.borrow_mut().tell([level.block.into(), level.peak.into(), 0]);
    };
    let router = runtime.router("control")?;
    let names = Names::<_, 4>::new(&router, &[0]);
    names.create("dsp.taps", taps.len() as u32)?;
    let mut analyse = Analyser::new(runtime, taps, tell)?;
    let mut answer = ANSWER.runs_when(
        || port.borrow().is_ready(),
        || {
            let mut port = port.borrow_mut();
            if let Ok(Some(Incoming::Ask(ask))) = port.try_receive() {
                _ = port.answer(ask, [latest.get().into(), 0, 0]);
            }
        },
    );

    let app_samples = Local::<An521, u32>::new("app samples", 0);
    let mut handlers = [
        &mut POWER
            .handler(|block| block.iter().map(|&x| u32::from(x.unsigned_abs()).pow(2) / 16).sum())
            as _,
        &mut HEARTBEAT.handler(|_, samples| app_samples.set(samples)) as _,
        &mut names.handler() as _,
    ];
    let mut server = router.server(&mut handlers)?;
    runtime.run(&mut [&mut analyse, &mut answer, &mut server, &mut names.agent(), &mut proxy])
}

/// The task that turns each block into a level, and passes that on.
struct Analyser<F> {
    runtime: Runtime,
    blocks: Reader,
    modes: Reader<Mode>,
    limits: Reader<u16>,
    downlink: Reader<Level>,
    outputs: [an521::ipc::Writer<Level>; 3],
    taps: Taps,
    mode: Mode,
    limit: u16,
    on_level: F,
}

impl<F: FnMut(Level)> Analyser<F> {
    fn new(runtime: Runtime, taps: Taps, on_level: F) -> Result<Self, Error> {
        let small = |name| ChannelConfig::new(name, "small").capture(4);
        let (bus, find) = (runtime.create_queue("bus", 4)?, |name| runtime.find_typed(name, LIMIT));
        Ok(Self {
            runtime,
            blocks: runtime
                .create(ChannelConfig::new("blocks", "copies").depth(4).dma("small").capture(2))?,
            modes: bus.create_typed(small("mode"))?,
            limits: bus.create_typed(small("limit"))?,
            downlink: runtime.create_typed(ChannelConfig::new("downlink", "copies").capture(4))?,
            outputs: [find("levels")?, find("alarm")?, find("uplink")?],
            taps,
            mode: Mode::Raw,
            limit: u16::MAX,
            on_level,
        })
    }

    fn analyse(&mut self, message: &[u8]) -> Option<()> {
        let (number, samples) = message.split_first_chunk()?;
        let taps = if self.mode == Mode::Raw { [16, 0, 0, 0] } else { self.taps };
        let peak = peak(&bytemuck::try_pod_read_unaligned(samples).ok()?, &taps);
        let level = Level { block: u16::from_le_bytes(*number), peak };
        (self.on_level)(level);

        let is_alarm = peak > self.limit;
        if is_alarm {
            let _permit = self.runtime.semaphore("board").ok()?.acquire(LIMIT).ok()?;
            let alarms = &self.runtime.region("board").ok()?[board::ALARMS];
            alarms.store(alarms.load(Relaxed) + 1, Relaxed);
        }
        for (output, is_wanted) in self.outputs.iter().zip([peak > QUIET, is_alarm, is_alarm]) {
            if is_wanted && output.has_room() {
                _ = output.send(&level);
            }
        }
        Some(())
    }
}

impl<F: FnMut(Level)> Service<An521> for Analyser<F> {
    fn task(&self) -> &Task {
        &ANALYSE
    }

    fn is_ready(&mut self) -> bool {
        self.blocks.is_ready()
            || self.modes.is_ready()
            || self.limits.is_ready()
            || self.downlink.is_ready()
    }

    fn run(&mut self) {
        self.mode = self.modes.try_get().map_or(self.mode, |mode| *mode);
        self.limit = self.limits.try_get().map_or(self.limit, |limit| *limit);
        // It stands in for the other device.
        drop(self.downlink.try_get());
        if let Some(block) = self.blocks.try_get() {
            self.analyse(&block);
        }
    }
}

fn peak(block: &Block, taps: &Taps) -> u16 {
    let weigh = |window: &[i16]| {
        let terms =
            window.iter().zip(taps).map(|(&sample, &tap)| i32::from(sample) * i32::from(tap));
        (terms.sum::<i32>() / 16).unsigned_abs() as u16
    };
    block.windows(taps.len()).map(weigh).max().unwrap_or(0)
}
