//! Which events of one stretch of the history match a filter.

use std::ops::RangeInclusive;

use ipcscope_history::{At, Error, History, Step};
use ipcscope_model::Event;
use ipcscope_query::{Arrivals, Filter, Truth};
use ipcscope_trace::State;

use crate::inquiry::{Errand, Question};
use crate::log::is_sleep;
use crate::travel::Way;

/// So many of a stretch's matches are kept whole. Where there are more, some are near the cursor.
const KEPT: usize = 1000;

/// Each search asks its own, so those with the same numbers are the same.
#[derive(Clone)]
pub(crate) struct Sift {
    pub filter: Filter,
    pub with_sleep: bool,
    /// From the first event of a stretch.
    pub numbers: RangeInclusive<u64>,
}

impl PartialEq for Sift {
    fn eq(&self, other: &Self) -> bool {
        self.numbers == other.numbers
    }
}

pub(crate) struct Sifted {
    pub numbers: RangeInclusive<u64>,
    /// A bit for each event, up to the last that matches.
    bits: Vec<u64>,
    pub count: u64,
    /// How many may match, as the filter asks for something that was not captured.
    pub undecided: u64,
    events: Vec<(u64, Event)>,
}

impl Question for Sift {
    type Answer = Sifted;

    fn answer(&self, history: &History, errand: &Errand) -> Result<Sifted, Error> {
        let (mut filter, numbers) = (self.filter.clone(), self.numbers.clone());
        let mut player = history.player(At::Event(*numbers.start()), 0, errand.cancel())?;
        let mut arrivals = filter.is_about_findings().then(|| Arrivals::new(player.state()));
        let (mut number, last) = (player.mark().events, *numbers.end());
        let mut sifted =
            Sifted { numbers, bits: Vec::new(), count: 0, undecided: 0, events: Vec::new() };
        // A finding that has no event of its own marks the first after it.
        let mut has_finding = |filter: &mut Filter, state: &State, event: Option<&Event>| {
            let Some(arrivals) = &mut arrivals else { return false };
            arrivals
                .take(state, event)
                .iter()
                .any(|it| filter.test_arrival(state, it) == Truth::Yes)
        };
        let (mut is_found, mut last_event) = (false, None);
        loop {
            errand.cancel().check()?;
            let step = player.step(|state, event| {
                number += 1;
                if !sifted.numbers.contains(&number) {
                    return;
                }
                is_found |= has_finding(&mut filter, state, Some(event));
                if self.with_sleep || !is_sleep(event) {
                    match filter.test(state, event) {
                        _ if std::mem::take(&mut is_found) => sifted.add(number, event),
                        Truth::Yes => sifted.add(number, event),
                        Truth::Unknown => sifted.undecided += 1,
                        Truth::No => {}
                    }
                    if filter.is_about_findings() {
                        last_event = Some((number, event.clone()));
                    }
                }
            })?;
            // The silence after the last event may bring a finding, and only it can stand for that.
            let is_over = number > last || number == last && !filter.is_about_findings();
            if number == last {
                is_found |= has_finding(&mut filter, player.state(), None);
            }
            if is_over || step != Step::Played {
                break;
            }
        }
        if let Some((number, event)) = last_event.filter(|it| is_found && !sifted.has(it.0)) {
            sifted.add(number, &event);
        }
        Ok(sifted)
    }
}

impl Sifted {
    fn add(&mut self, number: u64, event: &Event) {
        let place = (number - self.numbers.start()) as usize;
        self.bits.resize(place / 64 + 1, 0);
        self.bits[place / 64] |= 1 << (place % 64);
        self.count += 1;
        match self.count as usize {
            ..=KEPT => self.events.push((number, event.clone())),
            _ => self.events = Vec::new(),
        }
    }

    pub fn has(&self, number: u64) -> bool {
        let place = number.wrapping_sub(*self.numbers.start());
        self.bits.get((place / 64) as usize).is_some_and(|word| word >> (place % 64) & 1 != 0)
    }

    /// How many matches there are up to the event `number`, and with it.
    pub fn rank(&self, number: u64) -> u64 {
        if number >= *self.numbers.end() {
            return self.count;
        }
        let len = (number + 1).saturating_sub(*self.numbers.start());
        let words = self.bits.iter().take(len as usize / 64);
        let rest = (number + 1 - len % 64..=number).filter(|&number| self.has(number));
        words.map(|word| u64::from(word.count_ones())).sum::<u64>() + rest.count() as u64
    }

    /// The first match `among` those events, or going back the last.
    pub fn find(&self, among: &RangeInclusive<u64>, way: Way) -> Option<u64> {
        let (first, last) = (*self.numbers.start(), *among.end());
        let words = (0..).zip(&self.bits).map(|(place, word)| (first + 64 * place, *word));
        let words = words
            .filter(|&(start, word)| word != 0 && start <= last && start + 64 > *among.start());
        let numbers =
            |(start, _)| (start..start + 64).filter(|it| among.contains(it) && self.has(*it));
        match way {
            Way::On => words.flat_map(numbers).next(),
            Way::Back => Vec::from_iter(words).into_iter().flat_map(numbers).next_back(),
        }
    }

    pub fn event(&self, number: u64) -> Option<&Event> {
        let place = self.events.binary_search_by_key(&number, |(number, _)| *number).ok()?;
        Some(&self.events[place].1)
    }
}
