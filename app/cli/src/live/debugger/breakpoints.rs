//! The user's breakpoints, and the addresses that they need.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use ipcscope_model::control::{Breakpoint, Evaluator, Trigger};
use ipcscope_model::printable;
use ipcscope_model::setting::{BREAK_SYMBOL, MAX_BREAKPOINTS};
use ipcscope_query::{Filter, Sieve};
use ipcscope_symbols::locations::Location;

use super::images::Images;
use crate::firmware::Firmware;
use crate::live::service::Bench;

#[derive(Default)]
pub struct Breakpoints {
    pub all: Vec<Entry>,
    /// How many have ever been set.
    count: u32,
    /// By core, the function that its agent calls when one of its breakpoints holds.
    hooks: BTreeMap<usize, u32>,
}

pub struct Entry {
    pub shown: Breakpoint,
    trigger: Trigger,
    /// By core.
    locations: BTreeMap<usize, Location>,
    pub message: Option<Message>,
}

pub struct Message {
    pub sieve: Sieve,
    /// Its number in the agents, or why they cannot have it.
    pub slot: Result<u8, String>,
    /// The cores whose agents are told to test it.
    pub cores: Vec<usize>,
    /// Whether a mistake in it ends the trace.
    pub is_argument: bool,
}

impl Breakpoints {
    pub fn add_code(&mut self, trigger: &Trigger, locations: BTreeMap<usize, Location>) -> u32 {
        let names = BTreeSet::from_iter(locations.values().map(|location| &*location.name));
        let mut detail = Vec::from_iter(names).join(", ");
        let copies = locations.values().map(|location| location.addresses.len()).max();
        detail.extend(copies.filter(|&copies| copies > 1).map(|n| format!(", in {n} places")));
        self.add(trigger, &detail, locations, None)
    }

    pub fn add_message(
        &mut self,
        trigger: &Trigger,
        filter: Filter,
        firmware: &Firmware,
        is_argument: bool,
    ) -> u32 {
        self.find_hooks(firmware);
        let slot = (0..MAX_BREAKPOINTS as u8).find(|&slot| self.in_slot(slot.into()).is_none());
        let slot = slot.ok_or_else(|| format!("an agent holds only {MAX_BREAKPOINTS}"));
        let message = Message { sieve: Sieve::new(filter), slot, cores: Vec::new(), is_argument };
        self.add(trigger, "", BTreeMap::new(), Some(message))
    }

    fn find_hooks(&mut self, firmware: &Firmware) {
        let hooks = firmware.elfs().map(|elf| Some(elf.symbol(BREAK_SYMBOL)?.address));
        self.hooks = hooks.enumerate().filter_map(|(core, hook)| Some((core, hook?))).collect();
    }

    /// Moves each to its place in new firmware, and deletes those that have none. Says why for each.
    pub fn relocate(&mut self, firmware: &Firmware, images: &mut Images) -> Vec<String> {
        self.find_hooks(firmware);
        let mut deleted = Vec::new();
        self.all.retain_mut(|Entry { shown, trigger, locations, .. }| {
            let Trigger::Code { location, .. } = trigger else { return true };
            let found =
                images.locate(firmware, &Vec::from_iter(locations.keys().copied()), location);
            let kept = found.map(|found| *locations = found);
            let told = |error| format!("Breakpoint {} is deleted: {error:#}.", shown.number);
            kept.map_err(|error| deleted.push(told(error))).is_ok()
        });
        deleted
    }

    fn add(
        &mut self,
        trigger: &Trigger,
        detail: &str,
        locations: BTreeMap<usize, Location>,
        message: Option<Message>,
    ) -> u32 {
        self.count += 1;
        let shown = Breakpoint {
            number: self.count,
            trigger: printable(&trigger.to_string()),
            detail: printable(detail),
            evaluator: if message.is_some() { Evaluator::Host } else { Evaluator::Hardware },
            hits: 0,
        };
        self.all.push(Entry { shown, trigger: trigger.clone(), locations, message });
        self.count
    }

    /// Removes the one with `number`, or all.
    pub fn delete(&mut self, number: Option<u32>) -> Result<()> {
        let before = self.all.len();
        self.all.retain(|entry| number.is_some_and(|number| number != entry.shown.number));
        let known = Vec::from_iter(self.all.iter().map(|entry| entry.shown.number.to_string()));
        ensure!(before > 0, "there are no breakpoints");
        ensure!(known.len() < before, "there is no such breakpoint, only {}", known.join(", "));
        Ok(())
    }

    /// Frees the hardware breakpoints that agents need.
    pub fn leave_to_host(&mut self, reason: &str) {
        let messages = self.all.iter_mut().flat_map(|entry| &mut entry.message);
        for message in messages.filter(|message| !message.cores.is_empty()) {
            (message.slot, message.cores) = (Err(reason.to_owned()), Vec::new());
        }
    }

    pub fn get(&self, number: u32) -> Option<&Entry> {
        self.all.iter().find(|entry| entry.shown.number == number)
    }

    pub fn count_hit(&mut self, number: u32) {
        let hit = self.all.iter_mut().filter(|entry| entry.shown.number == number);
        hit.for_each(|entry| entry.shown.hits += 1);
    }

    /// Where `core` needs a hardware breakpoint.
    pub fn addresses(&self, core: usize) -> BTreeSet<u32> {
        let locations = self.all.iter().filter_map(|entry| entry.locations.get(&core));
        let mut messages = self.all.iter().flat_map(|entry| &entry.message);
        let hook = self.hooks.get(&core).filter(|_| messages.any(|it| it.cores.contains(&core)));
        locations.flat_map(|location| &location.addresses).chain(hook).copied().collect()
    }

    pub fn covers(&self, core: usize, address: u32) -> bool {
        self.addresses(core).contains(&address)
    }

    /// The number and the location of the first that is set at `address`.
    pub fn at(&self, core: usize, address: u32) -> Option<(u32, &Location)> {
        let all = self.all.iter();
        let mut all = all.filter_map(|it| Some((it.shown.number, it.locations.get(&core)?)));
        all.find(|(_, location)| location.addresses.contains(&address))
    }

    pub fn hooks(&self) -> BTreeSet<usize> {
        self.hooks.keys().copied().collect()
    }

    pub fn is_hook(&self, core: usize, address: u32) -> bool {
        self.hooks.get(&core) == Some(&address)
    }

    /// The number of the one that the agents know as `slot`.
    pub fn in_slot(&self, slot: u32) -> Option<u32> {
        let is_in = |it: &Message| it.slot.as_ref().is_ok_and(|&own| u32::from(own) == slot);
        let entry = self.all.iter().find(|entry| entry.message.as_ref().is_some_and(is_in));
        entry.map(|entry| entry.shown.number)
    }

    pub fn shown(&self) -> Vec<Breakpoint> {
        self.all.iter().map(|entry| entry.shown.clone()).collect()
    }

    /// Says that none was hit. A filter that names what never appeared is an error.
    pub fn conclude(&self, bench: &Bench<'_>) -> Result<()> {
        for Entry { shown, message, .. } in &self.all {
            let sieve = message.as_ref().map(|message| &message.sieve);
            let scene = bench.scene();
            let state = scene.trace().state();
            sieve.map_or(Ok(()), |sieve| sieve.filter.check(state))?;
            let doubted = sieve.filter(|_| shown.evaluator == Evaluator::Host);
            let doubts = doubted.into_iter().flat_map(|sieve| sieve.doubts(state));
            let doubt = String::from_iter(doubts.map(|doubt| format!("; {doubt}")));
            let Breakpoint { number, trigger, .. } = shown;
            bench.conclude(format!("Breakpoint {number} ({trigger}) was not hit{doubt}."));
        }
        Ok(())
    }
}
