//! Stands in for a microphone.

/// The phase step of each note of a chord, at 48 kHz.
const NOTES: [u16; 6] = [300, 378, 450, 601, 757, 900];
const FRAMES_A_CHORD: u32 = 40;

/// Sawtooth voices, of which a changing number sound.
#[derive(Default)]
pub(crate) struct Synth {
    phases: [u16; NOTES.len()],
    frames: u32,
}

impl Synth {
    pub(crate) fn render(&mut self, samples: &mut [i16]) {
        let chord = self.frames / FRAMES_A_CHORD;
        let voices = 2 + (chord.wrapping_mul(7) % 5) as usize;
        self.frames = self.frames.wrapping_add(1);
        samples.fill(0);
        for (phase, step) in self.phases.iter_mut().zip(NOTES).take(voices) {
            for sample in samples.iter_mut() {
                *phase = phase.wrapping_add(step);
                *sample += phase.cast_signed() / 8;
            }
        }
    }
}
