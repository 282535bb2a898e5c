//! The longest that the agent keeps interrupts masked.

use anyhow::{Context, Result, ensure};
use bytemuck::{bytes_of, cast_slice};
use ipcscope_wire::command::{Lease, Request};
use ipcscope_wire::setting::{BREAK_SYMBOL, Breakpoint, Comparison, MAX_TESTS, Test, Tuning};
use ipcscope_wire::vocabulary::Class;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::firmware::{Core, Firmware};
use crate::script::{Action, OBJECTS, POINTS, Verb};

/// The most instructions from a `cpsid i` to the `msr PRIMASK` that ends it, both included, while
/// the player takes every slow path.
pub fn longest_masked(core: Core) -> Result<usize> {
    let player = Firmware::build(core, "player", "", &[])?;
    let trace = masking(&player, &slow_paths())?;
    Ok(trace.into_iter().map(|(_, masked)| masked).max().unwrap_or(0))
}

/// How often `script` has the player reach the function that a debugger stops in. It is an error
/// if interrupts are masked there.
pub fn breaks(player: &Firmware, script: &[Action]) -> Result<usize> {
    let elf = player.parse()?;
    let entry = elf.symbol_by_name(BREAK_SYMBOL).context("no function to stop in")?.address() & !1;
    let mut trace = masking(player, script)?;
    trace.retain(|&(address, _)| address == entry);
    ensure!(trace.iter().all(|&(_, masked)| masked == 0), "it would stop with interrupts masked");
    Ok(trace.len())
}

/// The address of each instruction that is executed, and for how many interrupts have been masked.
fn masking(player: &Firmware, script: &[Action]) -> Result<Vec<(u64, usize)>> {
    let elf = player.parse()?;
    let text = elf.section_by_name(".text").context("the firmware has no code")?;
    let code = text.data()?;
    let (mut since, mut trace) = (Vec::new(), Vec::new());
    for (count, address) in player.trace(script)?.into_iter().enumerate() {
        trace.push((address, since.first().map_or(0, |first| count + 1 - first)));
        match address.checked_sub(text.address()).and_then(|offset| code.get(offset as usize..)) {
            Some([0x72, 0xb6, ..]) => since.push(count),
            Some([0x80..=0x8f, 0xf3, 0x10, 0x88, ..]) => {
                _ = since.pop().context("unmasked twice")?
            }
            _ => {}
        }
    }
    ensure!(since.is_empty(), "interrupts were left masked");
    Ok(trace)
}

/// Every operation, against a ring that is drained, full or overwritten, and a lease that is
/// renewed, taken over or lapsed just before.
fn slow_paths() -> Vec<Action> {
    const HZ: u32 = 150_000_000;
    let plain = |verb, a| Action(verb, 0, a, 0);
    let mut script = vec![Action(Verb::Start, 0, HZ, 32)];
    let mut lease = Lease::NONE;
    for round in 0..10 * POINTS as u32 {
        if round % 100 == 99 {
            script.push(Action(Verb::Start, 0, HZ, 32));
        }
        // Key 0 is numbered. The rest take new tags, and in the end overflow the table.
        let key = 1 + round % POINTS as u32;
        let operations = [
            Action(Verb::Create, key, 0, 0),
            Action(Verb::Open, key, 64, 255),
            Action(Verb::Record, key, 1, 1),
            Action(Verb::Record, key, 64, 256),
            Action(Verb::Retract, key, 0, 0),
            Action(Verb::Filter, key, round % 2, 0),
            Action(Verb::Record, key, 1, 1),
            plain(Verb::OpenNumbered, 40),
            plain(Verb::RecordNumbered, round * round),
            plain(Verb::Retract, 0),
            plain(Verb::Block, 0),
            plain(Verb::Command, 0),
            plain(Verb::Tick, 0),
            plain(Verb::Fault, 0),
        ];
        for (index, operation) in (round..).zip(operations) {
            let (ticks, next) = match (round % 9, index % 5) {
                (0, _) => (3 * HZ, lease),
                (1..=3, 0 | 2) => (HZ, lease.next_reader()),
                _ => (1 << (index % 28), lease.renewed()),
            };
            lease = next;
            script.extend([plain(Verb::Wait, ticks), plain(Verb::Lease, lease.0), operation]);
        }
        if round > OBJECTS as u32 || round % 2 == 0 {
            script.push(Action(Verb::Delete, key, 0, 0));
        }
        if round % 9 < 4 {
            script.push(plain(Verb::Drain, 0));
        }
    }
    // The longest steps need much at once: a tally to write, a sync that is due because the table
    // overflowed, a block too full for either, and a renewed lease.
    let overflow = POINTS as u32 + 1;
    script.push(Action(Verb::Open, overflow, 1, 0));
    for round in 0..200 {
        let put = [Action(Verb::Record, 1, 0, 0), plain(Verb::RecordNumbered, 0)][round % 2];
        let filter = |filtered| Action(Verb::Filter, put.1, filtered, 0);
        lease = lease.renewed();
        script.extend([filter(1), put, filter(0), Action(Verb::Record, overflow, 0, 0)]);
        script.extend([plain(Verb::Lease, lease.0), put, plain(Verb::Drain, 0)]);
        script.extend([Action(Verb::Record, 1, 0, 0)].repeat(round % 23));
    }
    // Every setting, over a ring that fills. Now and then a new reader ends them.
    let tests = [Test::new(0, 4, true, Comparison::Unequal, 1).expect("it fits"); MAX_TESTS];
    for round in 0..60 {
        let (key, flags) = (round % 3, (round % 8) as u8);
        let tuning = Tuning { class: Class::Channel as u8, flags, bytes: 80 };
        let breakpoint = Breakpoint { number: (round % 4) as u8, ops: Breakpoint::PUT, spare: 0 };
        let tests = cast_slice(&tests[..round as usize % (MAX_TESTS + 1)]);
        lease = if round % 20 == 19 { lease.next_reader() } else { lease.renewed() };
        script.push(plain(Verb::Lease, lease.0));
        script.extend(Action::command(Request::Tune, key, bytes_of(&tuning)));
        script.extend(Action::command(
            Request::Break,
            key,
            &[bytes_of(&breakpoint), tests].concat(),
        ));
        script.extend([Action(Verb::Show, 1, round, 0), Action(Verb::Record, 1, 0, 0)]);
        script.push(plain(Verb::RecordNumbered, round));
        if round % 12 == 0 {
            script.push(plain(Verb::Drain, 0));
        }
    }
    script.push(plain(Verb::End, 0));
    script
}
