//! One core's items that wait to be merged, kept in the vectors that they were decoded into.

use std::collections::VecDeque;
use std::{mem, vec};

use serde::{Deserialize, Serialize};

use crate::stream::Item;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Queue {
    /// Empty only if `rest` is.
    #[serde(with = "crate::stored")]
    first: vec::IntoIter<Item>,
    rest: VecDeque<Vec<Item>>,
    /// The latest time of any item so far.
    pub reached: Option<i64>,
    /// Whether the core has older events, or a gap, still to give.
    pub behind: bool,
}

impl Queue {
    pub fn extend(&mut self, items: Vec<Item>) {
        let Some(last) = items.last() else { return };
        self.reached = self.reached.max(Some(last.time));
        if self.front().is_some() {
            self.rest.push_back(items);
        } else {
            self.first = items.into_iter();
        }
    }

    pub fn len(&self) -> usize {
        self.first.len() + self.rest.iter().map(Vec::len).sum::<usize>()
    }

    #[inline]
    pub fn front(&self) -> Option<&Item> {
        self.first.as_slice().first()
    }

    /// Gives `take` the first item, and then some others up to `until`. It must leave nothing in them
    /// to be dropped.
    #[inline(always)]
    pub fn pop_run(&mut self, until: i64, mut take: impl FnMut(&mut Item)) {
        let (mut taken, mut limit) = (0, i64::MAX);
        for item in self.first.as_mut_slice() {
            if item.time > limit {
                break;
            }
            take(item);
            (taken, limit) = (taken + 1, until);
        }
        self.first.by_ref().take(taken).for_each(mem::forget);
        if self.first.len() == 0 {
            self.refill();
        }
    }

    #[cold]
    fn refill(&mut self) {
        self.first = self.rest.pop_front().unwrap_or_default().into_iter();
    }

    pub fn take_all(&mut self) -> Vec<Item> {
        mem::take(&mut self.first).chain(self.rest.drain(..).flatten()).collect()
    }
}
