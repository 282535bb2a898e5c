//! Core 0 sends a reading every 10 ms, and core 1 sends back a running mean.

use core::sync::atomic::{AtomicU32, Ordering};
use core::time::Duration;

use bytemuck::{Pod, Zeroable};
use ipcscope_runtime::{Board, ChannelConfig, Error, PoolConfig, Runtime, Writer};

pub(crate) const POOLS: [PoolConfig<'_>; 1] = [PoolConfig::new("small", 24, 8)];

const READINGS_PER_SECOND: u32 = 100;
const FULL_SCALE: u32 = 3300;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Level {
    sequence: u32,
    millivolts: u32,
}

/// The newest mean, for a debugger to look at.
#[used]
static MEAN: AtomicU32 = AtomicU32::new(0);

/// Core 0's work.
pub fn sensor<B: Board>(runtime: Runtime<B>) -> ! {
    let mut means = runtime.create_typed::<Level>(channel("means")).unwrap();
    let readings = runtime.find_typed("readings", Duration::MAX).unwrap();
    let (mut sequence, mut sent_at) = (0_u32, B::ticks());
    loop {
        let is_due = || B::ticks().wrapping_sub(sent_at) >= B::TICK_HZ / READINGS_PER_SECOND;
        runtime.sleep_until(|| is_due() || means.is_ready());
        while let Some(mean) = means.try_get() {
            MEAN.store(mean.millivolts, Ordering::Relaxed);
        }
        if is_due() {
            sent_at = B::ticks();
            // A sawtooth stands in for an ADC.
            send_or_skip(&readings, Level { sequence, millivolts: sequence % 34 * 100 });
            sequence = sequence.wrapping_add(1);
        }
    }
}

/// Core 1's work. Inject a reading beyond the full scale to see what a panic looks like.
pub fn filter<B: Board>(runtime: Runtime<B>) -> ! {
    let mut readings = runtime.create_typed::<Level>(channel("readings")).unwrap();
    let means = runtime.find_typed("means", Duration::MAX).unwrap();
    let mut mean = 0;
    loop {
        let Level { sequence, millivolts } = *readings.get();
        assert!(millivolts <= FULL_SCALE, "a reading of {millivolts} mV");
        mean = (3 * mean + millivolts) / 4;
        send_or_skip(&means, Level { sequence, millivolts: mean });
    }
}

fn channel(name: &str) -> ChannelConfig<'_> {
    ChannelConfig::new(name, "small").capture(size_of::<Level>() as _)
}

/// A core that is halted or has crashed must not stop the other. The trace shows each refusal.
#[track_caller]
fn send_or_skip<B: Board>(writer: &Writer<B, Level>, level: Level) {
    match writer.send(&level) {
        Ok(()) | Err(Error::Full | Error::Exhausted) => {}
        Err(error) => panic!("{error}"),
    }
}
