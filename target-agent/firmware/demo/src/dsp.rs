//! Core 1: processes each frame in place, and passes it back.

use core::convert::Infallible;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

use an521::ipc::{Runtime, connect, connect_typed};
use ipcscope_runtime::{ChannelConfig, Error, Notification};

use crate::effects::{self, DelayLine, Effects};
use crate::messages::{Control, Frame, Meter};

const FRAMES_A_READING: u32 = 4;
const FRAMES_A_SPECTRUM: u32 = 50;
/// Commands are still served if the audio stops.
const PATIENCE: Duration = Duration::from_millis(20);

/// Only the debugger reads it.
#[used]
static FRAMES_PROCESSED: AtomicU32 = AtomicU32::new(0);

pub(crate) fn run(
    runtime: Runtime,
    delay_line: &'static mut DelayLine,
) -> Result<Infallible, Error> {
    let polled =
        |name| ChannelConfig::new(name, "messages").depth(4).notification(Notification::Polled);
    let mut audio =
        runtime.create_typed::<Frame>(ChannelConfig::new("audio", "frames").capture(4))?;
    let mut control = runtime.create_typed::<Control>(polled("control").capture(2))?;
    let mut echo = runtime.create(polled("echo").capture(64))?;
    let playback = connect_typed::<Frame>(runtime, "playback");
    let meter = connect_typed::<Meter>(runtime, "meter");
    let echo_reply = connect(runtime, "echo.reply");

    let mut effects = Effects::new(delay_line);
    let mut reading = Meter { received: 0, peak: 0, band: 0 };
    // A put that fails shows in the trace. Live sound cannot wait, so its message is dropped.
    loop {
        while let Some(command) = control.try_get() {
            effects.apply(*command);
        }
        while let Some(message) = echo.try_get() {
            _ = echo_reply.send(&message);
        }

        let Ok(mut frame) = audio.get_timeout(PATIENCE) else { continue };
        reading.received = reading.received.wrapping_add(1);
        let samples = &mut frame.samples;
        effects.process(samples);
        reading.peak =
            samples.iter().map(|sample| sample.unsigned_abs()).fold(reading.peak, u16::max);
        if reading.received.is_multiple_of(FRAMES_A_SPECTRUM) {
            reading.band = effects::strongest_band(samples);
        }
        _ = playback.put(frame);
        FRAMES_PROCESSED.store(reading.received, Relaxed);

        if reading.received.is_multiple_of(FRAMES_A_READING) {
            _ = meter.send(&reading);
            reading.peak = 0;
        }
    }
}
