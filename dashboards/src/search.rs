//! A search of the whole history, which is sifted a stretch at a time from the cursor outwards.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ipcscope_model::Event;
use ipcscope_query::Filter;

use crate::inquiry::Inquiry;
use crate::sift::{Sift, Sifted};
use crate::travel::{Position, Way};

pub(crate) struct Search {
    /// It caches what it learns of each channel.
    pub filter: RefCell<Filter>,
    pub shows_only_matches: bool,
    /// The match that the cursor waits for.
    pub pursuit: Option<Pursuit>,
    /// By the number of each one's first event.
    pub sifted: BTreeMap<u64, Sifted>,
    pub sifting: Inquiry<Sift>,
}

/// Where to look, in order, and which way in each.
pub(crate) type Pursuit = [(RangeInclusive<u64>, Way); 2];

/// What a pursuit has come to.
pub(crate) enum Lead {
    Match(u64),
    None,
    /// These events must be sifted first.
    Needs(RangeInclusive<u64>),
}

impl Search {
    pub fn new(filter: Filter, shows_only_matches: bool) -> Self {
        let (sifted, sifting) = Default::default();
        Self { filter: filter.into(), shows_only_matches, pursuit: None, sifted, sifting }
    }

    pub fn forget(&mut self) {
        self.sifted.clear();
        self.sifting.forget();
    }

    pub fn is_sifting(&self) -> bool {
        self.sifting.is_pending()
    }

    fn around(&self, number: u64) -> Option<&Sifted> {
        Some(self.sifted.range(..=number).next_back()?.1)
    }

    /// Whether the event `number` is known to match.
    pub fn has(&self, number: u64) -> bool {
        self.around(number).is_some_and(|sifted| sifted.has(number))
    }

    /// That event, if it is a match that has few others near it.
    pub fn event(&self, number: u64) -> Option<&Event> {
        self.around(number)?.event(number)
    }

    /// How many known matches there are up to the event `number`, and with it.
    pub fn rank(&self, number: u64) -> u64 {
        self.sifted.range(..=number).map(|(_, sifted)| sifted.rank(number)).sum()
    }

    pub fn undecided(&self) -> u64 {
        self.sifted.values().map(|sifted| sifted.undecided).sum()
    }

    /// The share of `extent` that has been sifted.
    pub fn progress(&self, (first, last): (Position, Position)) -> f64 {
        let sifted = self.sifted.values().map(|it| it.numbers.end() + 1 - it.numbers.start());
        (sifted.sum::<u64>() as f64 / (last.event + 1 - first.event) as f64).min(1.0)
    }

    /// The known matches on one side of the event `from`, nearest first.
    pub fn matches_from(&self, from: u64, way: Way) -> impl Iterator<Item = u64> {
        let next = move |&from: &u64| match way {
            Way::Back => {
                let among = 0..=from.checked_sub(1)?;
                self.sifted.range(..from).rev().find_map(|(_, sifted)| sifted.find(&among, way))
            }
            Way::On => {
                let mut later = self.sifted.values().filter(|it| *it.numbers.end() > from);
                later.find_map(|sifted| sifted.find(&(from + 1..=u64::MAX), way))
            }
        };
        std::iter::successors(Some(from), next).skip(1)
    }

    /// Whether `stretch` has been sifted as far as the event `number`.
    pub fn covers(&self, stretch: &RangeInclusive<u64>, number: u64) -> bool {
        let sifted = self.sifted.get(stretch.start());
        sifted.is_some_and(|it| *it.numbers.end() >= number.min(*stretch.end()))
    }

    pub fn pursue(&self, pursuit: &Pursuit, stretches: &[RangeInclusive<u64>]) -> Lead {
        for (among, way) in pursuit.iter().filter(|(among, _)| !among.is_empty()) {
            let meets =
                |it: &&RangeInclusive<u64>| it.start() <= among.end() && among.start() <= it.end();
            let mut order = Vec::from_iter(stretches.iter().filter(meets));
            if *way == Way::Back {
                order.reverse();
            }
            for stretch in order {
                if !self.covers(stretch, *among.end()) {
                    return Lead::Needs(stretch.clone());
                }
                if let Some(number) = self.sifted[stretch.start()].find(among, *way) {
                    return Lead::Match(number);
                }
            }
        }
        Lead::None
    }
}
