//! Mishaps that leave a ring as its agent wrote it, and so must not be blamed on a wild write.

use std::mem::offset_of;

use ipcscope_agent::{Class, Id, Spec};
use ipcscope_drain::{Agent, Drain};
use ipcscope_model::{Absence, Kind, LinkError, Memory, Note, Round, RunState, Target};
use ipcscope_sim::{Chip, Counter, Host, replay};
use ipcscope_wire::rtt::{Channel, Header, Progress};

use crate::ms;
use crate::script::{Now, board};

/// Core 0's up-channel.
const CHANNEL: u32 = Chip::ADDRESS + size_of::<Header>() as u32;

fn mark(now: &Now<'_>, core: usize) {
    now.core(core, 0).point(Spec::mark(Id::unnamed(Class::Mark, 1), 9)).record(0, 1);
}

fn has_note(rounds: &[Round], note: &Note) -> bool {
    rounds.iter().flat_map(|round| &round.cores).any(|core| core.notes.contains(note))
}

#[test]
fn a_reset_while_a_block_is_opened_is_only_a_gap() {
    let mut board = board(Counter::shared(1_000_000), |now| match now.ms {
        0 | 251 => _ = now.boot(0),
        _ => mark(now, 0),
    });
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(200));
    board.wait(ms(250) - board.now());
    // The agent has stated the block's number, and has yet to write its header.
    let (address, mut flags) = (CHANNEL + offset_of!(Channel, flags) as u32, [0]);
    board.memory().read(0, address, &mut flags).unwrap();
    board.memory().write(0, address, &[Progress(flags[0]).next_block().0]).unwrap();
    board.wait(ms(10));
    host.drain_until(&mut board, ms(500));
    host.detach(&mut board);
    assert!(has_note(&host.rounds, &Note::Spoilt {}));
    assert!(!has_note(&host.rounds, &Note::Absent(Absence::Garbled)));
    let (events, _) = replay(&host.manifest, host.rounds);
    assert_eq!(events.iter().filter(|event| event.kind == Kind::Boot).count(), 2);
}

/// A target of which one poll reads zeros.
struct Blink<T> {
    target: T,
    /// How many come before that.
    sound_polls: Option<u8>,
}

impl<T: Memory> Memory for Blink<T> {
    fn read(&mut self, core: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        self.target.read(core, address, words)?;
        if address == CHANNEL + offset_of!(Channel, write) as u32
            && let Some(left) = self.sound_polls
        {
            self.sound_polls = left.checked_sub(1);
            if left == 0 {
                words.fill(0);
            }
        }
        Ok(())
    }

    fn write(&mut self, core: usize, address: u32, words: &[u32]) -> Result<(), LinkError> {
        self.target.write(core, address, words)
    }
}

impl<T: Target> Target for Blink<T> {
    fn run_state(&mut self, core: usize) -> Result<RunState, LinkError> {
        self.target.run_state(core)
    }
}

/// A visit polls before the first core's copy, and after each core's.
#[test]
fn bytes_wait_for_their_tables_whichever_poll_reads_zeros() {
    for sound_polls in 0..3 {
        let target = board(Counter::shared(1_000_000), |now| match now.ms {
            0 => (0..2).for_each(|core| _ = now.boot(core)),
            240 => (0..2).for_each(|core| mark(now, core)),
            _ => (0..2).for_each(|core| now.tick(core)),
        });
        let clock = target.clock_from(ms(0));
        let mut blink = Blink { target, sound_polls: None };
        let agent = Agent::new(Chip::ADDRESS, Chip::LAYOUT, |_| true).unwrap();
        let (mut drain, mut rounds) = (Drain::new(vec![agent]).unwrap(), Vec::new());
        for (end_ms, sound_polls) in [(200, None), (500, Some(sound_polls))] {
            blink.sound_polls = sound_polls;
            while clock() < ms(end_ms) {
                let pause = drain.visit(&mut blink, &clock).unwrap();
                rounds.extend(std::iter::from_fn(|| drain.next_round()));
                blink.target.wait(pause);
            }
            blink.target.wait(ms(50));
        }
        assert_eq!(blink.sound_polls, None);
        assert!(!has_note(&rounds, &Note::Spoilt {}), "after {sound_polls} polls");
    }
}
