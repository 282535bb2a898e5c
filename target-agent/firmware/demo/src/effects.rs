//! The signal processing, in fixed point.

use core::sync::atomic::{AtomicI8, Ordering::Relaxed};

use crate::messages::Control;

/// The reverb's memory: the last 85 ms of sound.
pub type DelayLine = [i16; 4096];

const MAX_STAGES: usize = 12;
const BANDS: u16 = 512;
/// A gain of 1.
const UNITY: i32 = 1 << 10;

/// The gain in force. Only the debugger reads it.
#[used]
static GAIN_DB: AtomicI8 = AtomicI8::new(0);

pub(crate) struct Effects {
    gain: i32,
    filter: [i32; MAX_STAGES],
    stages: usize,
    reverb_percent: i32,
    delay_line: &'static mut DelayLine,
    cursor: usize,
}

impl Effects {
    pub(crate) fn new(delay_line: &'static mut DelayLine) -> Self {
        Self { gain: UNITY, filter: [0; _], stages: 6, reverb_percent: 0, delay_line, cursor: 0 }
    }

    pub(crate) fn apply(&mut self, control: Control) {
        match control {
            Control::SetGain { db } => {
                let db = db.clamp(-40, 20);
                GAIN_DB.store(db, Relaxed);
                self.gain = gain(db);
            }
            Control::SetFilter { stages } => self.stages = MAX_STAGES.min(stages.into()),
            Control::SetReverb { percent } => self.reverb_percent = percent.min(100).into(),
        }
    }

    pub(crate) fn process(&mut self, samples: &mut [i16]) {
        for level in &mut self.filter[..self.stages] {
            for sample in samples.iter_mut() {
                *level += (i32::from(*sample) - *level) * 3 / 4;
                *sample = clip(*level);
            }
        }
        if self.reverb_percent != 0 {
            self.mix(samples);
        }
        for sample in samples {
            *sample = clip(i32::from(*sample) * self.gain / UNITY);
        }
    }

    /// Adds the oldest sound in the delay line to the newest.
    #[inline(never)]
    fn mix(&mut self, samples: &mut [i16]) {
        const LEN: usize = size_of::<DelayLine>() / size_of::<i16>();
        for sample in samples {
            self.delay_line[self.cursor] = *sample;
            self.cursor = (self.cursor + 1) % LEN;
            let delayed = i32::from(self.delay_line[self.cursor]);
            *sample = clip(i32::from(*sample) + delayed * self.reverb_percent / 100);
        }
    }
}

/// Finds the strongest band, by correlating with a square wave for each. It takes longer than a
/// frame lasts, so frames queue up behind it.
pub(crate) fn strongest_band(samples: &[i16]) -> u16 {
    let strength = |band: &u16| {
        an521::relax();
        let (mut phase, mut sum) = (0_u16, 0_i32);
        for &sample in samples {
            phase = phase.wrapping_add((band + 1) * 32);
            sum += i32::from(sample) * i32::from(phase.cast_signed().signum());
        }
        sum.unsigned_abs()
    };
    (0..BANDS).max_by_key(strength).unwrap_or(0)
}

/// A decibel is a factor of about 1.122.
fn gain(db: i8) -> i32 {
    let factor = if db < 0 { 913 } else { 1149 };
    (0..db.unsigned_abs()).fold(UNITY, |gain, _| gain * factor / UNITY)
}

fn clip(sample: i32) -> i16 {
    sample.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}
