//! An oven, written with embassy. Core 0 has the sensors, the heater and the log, and core 1
//! regulates. Its tasks are traced with no code, and each queue by its import and its name.
#![no_std]
#![no_main]

mod board;

use core::fmt::Write;
use core::sync::atomic::{AtomicU16, AtomicU32, Ordering::Relaxed};

use defmt_rtt as _;
use embassy_sync::blocking_mutex::raw::CriticalSectionRawMutex as Lock;
use embassy_time::{Duration, Ticker};
use heapless::String;
use ipcscope_embassy::{Channel, Pipe, Signal};
use ipcscope_heapless::spsc::{Consumer, Producer, Queue};
use static_cell::ConstStaticCell;

ipcscope_agent::agent!(static AGENT: ipcscope_agent::Agent<2, 8192, 64>);

struct Reading {
    probe: u8,
    celsius: f32,
}

#[allow(dead_code, reason = "only the debugger sends these")]
enum Command {
    SetTarget { celsius: u16 },
    GetTarget,
}

struct Target {
    celsius: u16,
}

static READINGS: Channel<Lock, Reading, 8> = Channel::named("readings");
static COMMANDS: Channel<Lock, Command, 2> = Channel::named("commands");
static REPLIES: Channel<Lock, Target, 2> = Channel::named("replies");
/// The heater's duty, in percent.
static POWER: Signal<Lock, u8> = Signal::named("power");
static STATUS: Pipe<Lock, 64> = Pipe::named("status");
/// The fan's turns a minute.
static FAN: ConstStaticCell<Queue<u16, 32>> = ConstStaticCell::new(Queue::named("fan"));

static TARGET: AtomicU16 = AtomicU16::new(180);
/// Stands in for the oven itself: its temperature in thousandths of a degree.
static OVEN: AtomicU32 = AtomicU32::new(21_000);

#[cortex_m_rt::entry]
fn main() -> ! {
    an521::start(&AGENT, "io");
    board::start_time();
    let (turns, fan) = FAN.take().split();
    an521::spawn(|| {
        an521::start(&AGENT, "control");
        board::run(|spawner| {
            spawner.spawn(regulate().unwrap());
            spawner.spawn(supervise(fan).unwrap());
            spawner.spawn(obey().unwrap());
        })
    });
    board::run(|spawner| {
        (0..2).for_each(|probe| spawner.spawn(sample(probe).unwrap()));
        spawner.spawn(tachometer(turns).unwrap());
        spawner.spawn(heater().unwrap());
        spawner.spawn(console().unwrap());
        spawner.spawn(confirm().unwrap());
    })
}

#[embassy_executor::task(pool_size = 2)]
async fn sample(probe: u8) {
    let mut ticker = Ticker::every(Duration::from_millis(10));
    loop {
        ticker.next().await;
        let celsius = OVEN.load(Relaxed) as f32 / 1000.0 + f32::from(probe) * 0.5;
        READINGS.send(Reading { probe, celsius }).await;
    }
}

#[embassy_executor::task]
async fn tachometer(mut turns: Producer<'static, u16>) {
    let mut ticker = Ticker::every(Duration::from_millis(50));
    loop {
        ticker.next().await;
        _ = turns.enqueue(1200 + (OVEN.load(Relaxed) / 200) as u16);
    }
}

#[embassy_executor::task]
async fn heater() {
    loop {
        let (duty, heat) = (POWER.wait().await, OVEN.load(Relaxed));
        OVEN.store(heat + 4 * u32::from(duty) - (heat - 21_000) / 1000, Relaxed);
    }
}

#[embassy_executor::task]
async fn console() {
    let (mut bytes, mut line) = ([0; 64], String::<64>::new());
    loop {
        let len = STATUS.read(&mut bytes).await;
        for &byte in &bytes[..len] {
            match byte {
                b'\n' => defmt::info!("{=str}", core::mem::take(&mut line)),
                _ => _ = line.push(byte.into()),
            }
        }
    }
}

#[embassy_executor::task]
async fn confirm() {
    loop {
        let Target { celsius } = REPLIES.receive().await;
        defmt::info!("the target is {} C", celsius);
    }
}

#[embassy_executor::task]
async fn regulate() {
    let mut probes = [0.0; 2];
    loop {
        let Reading { probe, celsius } = READINGS.receive().await;
        probes[usize::from(probe) % 2] = celsius;
        if probe == 1 {
            let error = f32::from(TARGET.load(Relaxed)) - (probes[0] + probes[1]) / 2.0;
            POWER.signal((error * 20.0).clamp(0.0, 100.0) as u8);
        }
    }
}

#[embassy_executor::task]
async fn supervise(mut fan: Consumer<'static, u16>) {
    let mut ticker = Ticker::every(Duration::from_millis(500));
    loop {
        ticker.next().await;
        let slowest = core::iter::from_fn(|| fan.dequeue()).min().unwrap_or(0);
        let mut line = String::<64>::new();
        _ = writeln!(line, "oven at {} C, fan at {slowest} rpm", OVEN.load(Relaxed) / 1000);
        STATUS.write_all(line.as_bytes()).await;
    }
}

/// Try `--inject 'commands=SetTarget { celsius: 60 }'`.
#[embassy_executor::task]
async fn obey() {
    loop {
        if let Command::SetTarget { celsius } = COMMANDS.receive().await {
            TARGET.store(celsius, Relaxed);
        }
        REPLIES.send(Target { celsius: TARGET.load(Relaxed) }).await;
    }
}
