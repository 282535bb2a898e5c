//! Core 0: records and plays frames on time, and steers the DSP.

use core::convert::Infallible;

use an521::ipc::{Runtime, Writer, connect_typed};
use an521::time::ticks;
use ipcscope_runtime::{ChannelConfig, Error, Notification};

use crate::messages::{Control, Frame, Meter};
use crate::synth::Synth;

const TICKS_A_FRAME: u32 = 4;
/// How often the levels are collected, and the gain corrected.
const FRAMES_A_REFRESH: u32 = 16;
const TARGET_PEAK: core::ops::Range<u16> = 9_000..13_000;

/// What the listener does, by the frame, over and over.
const SCRIPT: [(u32, Control); 4] = [
    (75, Control::SetReverb { percent: 30 }),
    (160, Control::SetFilter { stages: 12 }),
    (310, Control::SetReverb { percent: 0 }),
    (420, Control::SetFilter { stages: 4 }),
];
const SCRIPT_FRAMES: u32 = 500;

pub(crate) fn run(runtime: Runtime) -> Result<Infallible, Error> {
    let polled = |name, pool| ChannelConfig::new(name, pool).notification(Notification::Polled);
    let mut playback = runtime.create_typed::<Frame>(polled("playback", "frames"))?;
    let mut meter = runtime.create_typed::<Meter>(polled("meter", "messages").capture(8))?;
    let mut echo_reply = runtime.create(polled("echo.reply", "messages").depth(8).capture(64))?;
    let audio = connect_typed::<Frame>(runtime, "audio");
    let control = connect_typed::<Control>(runtime, "control");

    let (mut synth, mut gain_db) = (Synth::default(), 0);
    let (mut frame, mut sent) = (0_u32, 0_u32);
    // A put that fails shows in the trace. Live sound cannot wait, so its message is dropped.
    loop {
        let started = ticks();
        while let Some(processed) = playback.try_get() {
            play(&processed);
        }
        while echo_reply.try_get().is_some() {}

        if let Some((_, command)) = SCRIPT.iter().find(|(at, _)| *at == frame % SCRIPT_FRAMES) {
            _ = control.send(command);
        }
        if frame.is_multiple_of(FRAMES_A_REFRESH) {
            let readings = core::iter::from_fn(|| meter.try_get());
            let peaks = readings.map(|reading| reading.peak);
            if let Some(db) = peaks.max().and_then(|peak| corrected_gain(gain_db, peak)) {
                gain_db = db;
                _ = control.send(&Control::SetGain { db });
            }
        }
        if record(&audio, &mut synth, sent).is_ok() {
            sent = sent.wrapping_add(1);
        }

        frame = frame.wrapping_add(1);
        runtime.sleep_until(|| ticks().wrapping_sub(started) >= TICKS_A_FRAME);
    }
}

fn record(audio: &Writer<Frame>, synth: &mut Synth, number: u32) -> Result<(), Error> {
    let mut frame = audio.alloc_with(Frame { number, samples: [0; _] })?;
    synth.render(&mut frame.samples);
    Ok(audio.put(frame)?)
}

/// Stands in for filling a codec's FIFO.
fn play(frame: &Frame) {
    frame.samples.iter().for_each(|sample| _ = core::hint::black_box(*sample));
}

/// A decibel towards the target level, unless it is there or the gain is at its limit.
fn corrected_gain(db: i8, peak: u16) -> Option<i8> {
    let step = if peak < TARGET_PEAK.start { 1 } else { -1 };
    Some(db + step).filter(|db| !TARGET_PEAK.contains(&peak) && db.abs() <= 12)
}
