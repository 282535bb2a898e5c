//! The edges of the lints about buffers: what they must name, and what only looks like a bug.

use ipcscope_agent::{CallKind, ChannelKind, Id, Name, Object, Phase, Refusal, Spec};
use ipcscope_model::RunState;
use ipcscope_sim::{Counter, Host, replay};
use ipcscope_trace::Severity;

use crate::ms;
use crate::script::{Now, board};

const SIZE: u16 = 16;

/// Two cores with a pool, and a channel from the first to the second.
struct Rig<'a, 'b> {
    now: &'a Now<'b>,
    ms: u64,
    pool: Id,
    channel: Id,
    free: &'a mut Vec<u16>,
    /// How far into the millisecond the next event is, and by how much each moves that on.
    us: (u64, u64),
}

impl Rig<'_, '_> {
    fn point(&mut self, core: usize, spec: Spec) -> ipcscope_agent::Point {
        self.us.0 += self.us.1;
        self.now.core(core, self.us.0).point(spec)
    }

    fn alloc(&mut self, core: usize) -> Option<u16> {
        let index = self.free.pop();
        match index {
            Some(index) => self.point(core, Spec::alloc(self.pool, SIZE)).record(index.into(), 0),
            None => self.point(core, Spec::refuse(self.pool)).refuse(Refusal::Exhausted),
        }
        index
    }

    fn free(&mut self, core: usize, index: u16) {
        self.point(core, Spec::free(self.pool, SIZE)).record(index.into(), 0);
        self.free.retain(|other| *other != index);
        self.free.push(index);
    }

    fn put(&mut self, index: u16, bytes: &[u8]) {
        let spec = Spec::put(self.channel).descriptors(self.pool, SIZE).capture(Spec::CHECKSUM);
        let point = self.point(0, spec);
        point.capture(bytes);
        point.record(index.into(), 0);
    }

    fn get(&mut self, bytes: &[u8]) {
        let point = self.point(1, Spec::get(self.channel).capture(Spec::CHECKSUM));
        point.capture(bytes);
        point.record(0, 0);
    }

    /// Overflows the ring of core 0.
    fn lose_events(&mut self) {
        let spec = Spec::mark(Id::unnamed(ipcscope_agent::Class::Mark, 9), 1);
        (0..2000).for_each(|_| self.now.core(0, self.us.0).point(spec).record(0, u32::MAX));
    }
}

#[derive(Clone, Copy)]
struct Run {
    counters: [Counter; 2],
    attach_ms: u64,
    end_ms: u64,
    kind: ChannelKind,
    /// Whether a debugger halts the reader after 100 ms.
    halts: bool,
}

fn run() -> Run {
    Run {
        counters: Counter::shared(1_000_000),
        attach_ms: 0,
        end_ms: 2000,
        kind: ChannelKind::Queue,
        halts: false,
    }
}

impl Run {
    /// The findings of firmware that does `step` every 10 ms, each as `kind: message`. A note's
    /// begins with `note`.
    fn findings(self, mut step: impl FnMut(&mut Rig)) -> Vec<String> {
        let (mut ids, mut free) = (None, Vec::from_iter(0..SIZE));
        let mut board = board(self.counters, |now| {
            let (pool, channel) = *ids.get_or_insert_with(|| {
                let [tracer, _] = [0, 1].map(|core| now.boot(core));
                let channel = Object::channel(1, Name::Copied("video"), 16, 4).of_kind(self.kind);
                let pool = Object::pool(1, Name::Copied("frames"), SIZE.into(), 4);
                (tracer.create(pool), tracer.create(channel))
            });
            (0..2).for_each(|core| now.tick(core));
            if now.ms % 10 == 0 && now.ms != 0 {
                step(&mut Rig { ms: now.ms, now, pool, channel, free: &mut free, us: (0, 2) });
            }
        });
        if self.attach_ms != 0 {
            board.wait(ms(self.attach_ms));
        }
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, ms(self.end_ms));
        host.detach(&mut board);
        for round in host.rounds.iter_mut().filter(|it| self.halts && it.host_time > ms(100)) {
            round.cores[1].run = RunState::Halted;
        }
        let (_, state) = replay(&host.manifest, host.rounds);
        let line = |it: &ipcscope_trace::Finding| {
            let note = if it.severity == Severity::Note { "note " } else { "" };
            format!("{note}{}: {}", it.kind.name(), it.message)
        };
        state.findings.iter().map(line).collect()
    }

    /// Each of `expected` is the start of a finding and some more of its words.
    #[track_caller]
    fn finds(self, expected: &[(&str, &str)], step: impl FnMut(&mut Rig)) {
        let found = self.findings(step);
        let is_it = |(line, (start, words)): (&String, &(&str, &str))| {
            line.starts_with(start) && line.contains(words)
        };
        assert!(
            found.len() == expected.len() && found.iter().zip(expected).all(is_it),
            "{found:#?}"
        );
    }
}

/// The reader keeps one buffer in `every`.
fn leaking(every: u64) -> impl FnMut(&mut Rig) {
    move |rig| {
        let Some(index) = rig.alloc(0) else { return };
        rig.put(index, b"");
        rig.get(b"");
        if rig.ms / 10 % every != 0 {
            rig.free(1, index);
        }
    }
}

#[test]
fn a_leak_is_named_once_its_pool_runs_out_and_a_slow_one_is_noted_long_before() {
    let words = "got from `video` on core 1 (core1) were never freed";
    Run { end_ms: 2400, ..run() }.finds(&[("leak", words), ("pool-exhausted", "")], leaking(10));
    let piling = "7 buffers taken and got from `video` on core 1 (core1) have piled up";
    Run { end_ms: 12_000, ..run() }.finds(&[("note leak", piling)], leaking(150));
    let starved = [("leak", words), ("pool-exhausted", "")];
    Run { end_ms: 25_000, ..run() }.finds(&starved, leaking(150));
}

/// Keeps a buffer every `period_ms`, up to `most`, and gives them all back every `flush_ms`.
fn batching(period_ms: u64, most: usize, flush_ms: u64) -> impl FnMut(&mut Rig) {
    let mut held = Vec::new();
    move |rig| {
        match rig.alloc(0) {
            Some(index) if rig.ms % period_ms == 0 && held.len() < most => held.push(index),
            Some(index) => rig.free(0, index),
            None => {}
        }
        if rig.ms % flush_ms == 0 {
            held.drain(..).for_each(|index| rig.free(0, index));
        }
    }
}

#[test]
fn a_batch_is_no_error_however_long_it_gathers() {
    let back = ("note leak", "and then gave them back");
    let slow = || batching(1000, 15, 14_000);
    Run { end_ms: 13_000, ..run() }.finds(&[("note leak", "may be leaking")], slow());
    Run { end_ms: 27_000, ..run() }.finds(&[back], slow());
    // One that starves its pool is to blame for that, but for no leak.
    Run { end_ms: 5900, ..run() }.finds(&[back, ("pool-exhausted", "")], batching(100, 16, 3000));
}

#[test]
fn a_leak_of_every_buffer_is_named_also_late_and_across_gaps() {
    let found = [("leak", "16 buffers"), ("pool-exhausted", "of its 16 buffers, 16 were")];
    run().finds(&found, leaking(1));
    Run { attach_ms: 20_000, end_ms: 21_500, ..run() }.finds(&found, leaking(1));
    let mut leak = leaking(1);
    run().finds(&found, |rig| {
        leak(rig);
        if rig.ms % 150 == 0 {
            rig.lose_events();
        }
    });
}

#[test]
fn a_leak_of_copies_is_named_after_a_late_attach() {
    let (found, mut made) = ([("leak", "16 buffers"), ("pool-exhausted", "")], None);
    Run { attach_ms: 20_000, end_ms: 21_500, ..run() }.finds(&found, |rig| {
        let originals = *made.get_or_insert_with(|| {
            rig.now.core(0, 0).create(Object::pool(2, Name::Copied("originals"), SIZE.into(), 4))
        });
        let Some(index) = rig.free.pop() else {
            return rig.point(0, Spec::refuse(rig.pool)).refuse(Refusal::Exhausted);
        };
        rig.point(0, Spec::copy((rig.pool, SIZE), (originals, SIZE))).record(index.into(), 0);
        rig.put(index, b"");
        rig.get(b"");
    });
}

#[test]
fn rings_windows_and_batches_are_no_leaks() {
    // A ring that is topped up at each poll, until the pool refuses.
    run().finds(&[], |rig| while rig.alloc(0).is_some() {});
    // The same when its filling was missed, which a leak on that core would explain as well.
    let notes = [("note leak", "or is kept whole as a ring"), ("note pool-exhausted", "")];
    Run { attach_ms: 20_000, end_ms: 21_500, ..run() }
        .finds(&notes, |rig| while rig.alloc(0).is_some() {});
    // A ring beside traffic.
    run().finds(&[], |rig| {
        (0..if rig.ms == 10 { 14 } else { 0 }).for_each(|_| _ = rig.alloc(0));
        let index = rig.alloc(0).unwrap();
        rig.free(0, index);
    });
    // A jitter buffer, and a batch that takes the whole pool.
    for (keeps, gives_back) in [(15, 1), (16, 16)] {
        let mut held = Vec::new();
        Run { end_ms: 5000, ..run() }.finds(&[], |rig| {
            if rig.ms % 100 == 0 {
                held.extend(rig.alloc(0));
                if held.len() == keeps {
                    held.drain(..gives_back).for_each(|index| rig.free(0, index));
                }
            }
        });
    }
    // A batch of one buffer in ten, which takes nearly all of the pool.
    let mut held = Vec::new();
    Run { end_ms: 5000, ..run() }.finds(&[], |rig| {
        let index = rig.alloc(0).unwrap();
        if rig.ms % 100 == 0 {
            held.push(index)
        } else {
            rig.free(0, index)
        }
        if held.len() == 15 {
            held.drain(..).for_each(|index| rig.free(0, index));
        }
    });
}

#[test]
fn back_pressure_is_a_note_and_a_stuck_queue_a_warning_but_no_leak() {
    let reading = |period_ms: u64| {
        let mut queue = Vec::new();
        move |rig: &mut Rig| {
            if rig.ms.is_multiple_of(period_ms) {
                rig.get(b"");
                rig.free(1, queue.remove(0));
            }
            queue.extend(rig.alloc(0).inspect(|&index| rig.put(index, b"")));
        }
    };
    run().finds(&[("note pool-exhausted", "16 were waiting in `video`")], reading(30));
    run().finds(&[("pool-exhausted", "16 were waiting in `video`")], reading(5000));
    Run { halts: true, ..run() }.finds(&[], reading(5000));
}

#[test]
fn a_second_free_is_named_unless_a_gap_may_hide_an_alloc() {
    for (has_gap, found) in [(false, &[("double-free", "again by core 1")][..]), (true, &[])] {
        run().finds(found, |rig| match rig.ms {
            100 => {
                let index = rig.alloc(0).unwrap();
                rig.free(0, index);
                if has_gap {
                    rig.lose_events();
                    rig.alloc(0);
                }
            }
            400 => rig.free(1, SIZE - 1),
            _ => {}
        });
    }
}

#[test]
fn a_second_free_is_named_though_the_buffer_has_been_taken_again() {
    // The reader frees its last buffer again, which by now holds the next message.
    run().finds(&[("double-free", "after its new owner had put it on `video`")], |rig| {
        let index = rig.alloc(0).unwrap();
        rig.put(index, b"");
        (rig.ms == 100).then(|| rig.free(1, index));
        rig.get(b"");
        rig.free(1, index);
    });
    // Here its new owner still has it, so it is that one's free which finds it free.
    run().finds(&[("double-free", "by core 1 (core1), and again by core 0")], |rig| {
        let index = rig.alloc(0).unwrap();
        (rig.ms == 100).then(|| rig.free(1, index));
        rig.free(0, index);
    });
    // Here it is handed out twice, and each event could be its owner's.
    let twice = |every_ms: u64| {
        move |rig: &mut Rig| {
            let mut taken = vec![rig.alloc(0).unwrap()];
            if rig.ms.is_multiple_of(every_ms) {
                rig.free(1, taken[0]);
                taken.extend(rig.alloc(0));
            }
            taken.iter().for_each(|&index| rig.put(index, b""));
            for index in taken {
                rig.get(b"");
                rig.free(1, index);
            }
        }
    };
    let by_reader = "too many, by core 1 (core1)";
    run().finds(&[("double-free", by_reader)], twice(1100));
    let late = Run { attach_ms: 5000, end_ms: 7000, ..run() };
    late.finds(&[("double-free", by_reader)], twice(50));
    // What the counters were out by at the attach may be from a restart.
    late.finds(&[], twice(4000));
}

#[test]
fn a_buffer_may_change_cores_outside_a_channel_whatever_the_clocks() {
    let own = |hz, zero_at_ns| Counter { hz, bits: 32, shared: false, zero_at_ns };
    let separate = [own(1_000_000, 0), own(999_000, -7_000_000)];
    for counters in [run().counters, Counter::shared(1000), separate] {
        for (taker, freer) in [(0, 1), (1, 0)] {
            Run { counters, ..run() }.finds(&[], |rig| {
                let index = rig.alloc(freer).unwrap();
                rig.free(freer, index);
                let index = rig.alloc(taker).unwrap();
                rig.free(freer, index);
            });
        }
    }
}

#[test]
fn a_writer_may_not_free_what_its_reader_has_yet_to_get() {
    run().finds(&[("use-after-free", "after putting it on `video`")], |rig| {
        let index = rig.alloc(0).unwrap();
        rig.put(index, b"");
        rig.free(0, index);
        rig.get(b"");
    });
}

#[test]
fn stale_bytes_are_blamed_on_the_side_that_lacks_its_step() {
    let stale = |cleans: bool, invalidates: bool| {
        move |rig: &mut Rig| {
            let index = rig.alloc(0).unwrap();
            if cleans {
                rig.point(0, Spec::clean(rig.pool, SIZE)).record(index.into(), 0);
            }
            rig.put(index, &rig.ms.to_le_bytes());
            rig.get(&10u64.to_le_bytes());
            if invalidates {
                rig.point(1, Spec::invalidate(rig.pool, SIZE)).record(index.into(), 0);
            }
            rig.free(1, index);
        }
    };
    run().finds(&[("stale-data", "the writer does not clean")], stale(false, true));
    run().finds(&[("stale-data", "the reader does not invalidate")], stale(true, false));
    run().finds(&[("stale-data", "both sides record")], stale(true, true));
    run().finds(&[("stale-data", "an earlier message's bytes")], stale(false, false));
    Run { kind: ChannelKind::Pipe, ..run() }.finds(&[], stale(false, false));
}

#[test]
fn a_later_message_s_bytes_are_early_reuse_and_padding_is_nothing() {
    run().finds(&[("early-reuse", "still in `video`")], |rig| {
        let bytes = [rig.ms, rig.ms + 1].map(u64::to_le_bytes);
        bytes.iter().for_each(|bytes| rig.put(0, bytes));
        (0..2).for_each(|_| rig.get(&bytes[1]));
    });
    run().finds(&[], |rig| {
        for (core, spec) in [Spec::put(rig.channel), Spec::get(rig.channel)].into_iter().enumerate()
        {
            let point = rig.point(core, spec.capture(Spec::CHECKSUM));
            point.capture_value(&core);
            point.record(0, 0);
        }
    });
}

#[test]
fn a_send_done_is_compared_only_with_its_own_send() {
    for (has_gap, found) in [(false, &[("early-reuse", "`flush`")][..]), (true, &[])] {
        let mut call = None;
        run().finds(found, |rig| {
            let object = Object::call(1, Name::Copied("flush"), CallKind::Message);
            let call = *call.get_or_insert_with(|| rig.now.core(0, 0).create(object));
            let ask = |rig: &mut Rig, phase, bytes: &[u8]| {
                let point = rig.point(0, Spec::ask(call, 1).capture(Spec::CHECKSUM));
                point.capture(bytes);
                point.ask(phase, 0);
            };
            match rig.ms {
                100 => ask(rig, Phase::Asked, b"first"),
                110 if has_gap => {
                    rig.lose_events();
                    ask(rig, Phase::Answered, b"first");
                    ask(rig, Phase::Asked, b"second");
                }
                400 => ask(rig, Phase::Answered, b"second"),
                _ => {}
            }
        });
    }
}
