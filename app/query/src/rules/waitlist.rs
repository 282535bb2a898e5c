//! Waiters in order of arrival, which can also be found by their keys.
//!
//! Most leave within a few events, so this does less for each than a queue and a map would: it
//! chains those whose keys hash alike, and clears up after many at once.

use std::mem::replace;

use super::key::Key;

/// The fewest places. More would fall out of the cache.
const LEAST_ROOM: usize = 128;

/// Ends a chain.
const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Waitlist<T> {
    /// Oldest first, with those that have left since the latest clear-up.
    places: Vec<Place<T>>,
    /// All before this place have left.
    front: usize,
    /// By hash, the newest place of a chain. There is one for each place that there is room for.
    chains: Vec<u32>,
    len: usize,
}

#[derive(Clone, Debug)]
struct Place<T> {
    /// `None` if it is unknown.
    key: Option<Key>,
    older: u32,
    waiter: Option<T>,
}

impl<T> Waitlist<T> {
    pub fn new() -> Self {
        Self { places: Vec::new(), front: 0, chains: vec![NOWHERE; LEAST_ROOM], len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn chain(&self, key: Key) -> usize {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        ((u128::from(key.wrapping_mul(GOLDEN_RATIO)) * self.chains.len() as u128) >> 64) as usize
    }

    #[inline(always)]
    pub fn push(&mut self, key: Option<Key>, waiter: T) {
        if self.places.len() == self.chains.len() {
            self.retain(|_| true);
        }
        let (chain, place) = (key.map(|key| self.chain(key)), self.places.len() as u32);
        let older = chain.map_or(NOWHERE, |chain| replace(&mut self.chains[chain], place));
        self.places.push(Place { key, older, waiter: Some(waiter) });
        self.len += 1;
    }

    /// Has all with this key leave, newest first.
    #[inline(always)]
    pub fn dismiss(&mut self, key: Key, mut each: impl FnMut(&T)) {
        let chain = self.chain(key);
        let (mut link, mut places) = (&mut self.chains[chain], &mut self.places[..]);
        while let Some((older, [place, ..])) = places.split_at_mut_checked(*link as usize) {
            places = older;
            if place.key != Some(key) && place.waiter.is_some() {
                link = &mut place.older;
                continue;
            }
            *link = place.older;
            if let Some(waiter) = &place.waiter {
                each(waiter);
                (place.waiter, self.len) = (None, self.len - 1);
            }
        }
    }

    /// Visits those with this key, newest first, for as long as `goes_on` says.
    pub fn visit(&mut self, key: Key, mut goes_on: impl FnMut(&mut T) -> bool) {
        let mut next = self.chains[self.chain(key)] as usize;
        while let Some(place) = self.places.get_mut(next).filter(|_| next >= self.front) {
            if place.key == Some(key) && place.waiter.as_mut().is_some_and(|it| !goes_on(it)) {
                return;
            }
            next = place.older as usize;
        }
    }

    pub fn oldest(&mut self) -> Option<&T> {
        let waiting = self.places[self.front..].iter().position(|place| place.waiter.is_some());
        self.front = waiting.map_or(self.places.len(), |ahead| self.front + ahead);
        self.places.get(self.front)?.waiter.as_ref()
    }

    pub fn pop_oldest(&mut self) -> Option<(Option<Key>, T)> {
        self.oldest()?;
        self.len -= 1;
        let Place { key, waiter, .. } = &mut self.places[self.front];
        Some((*key, waiter.take()?))
    }

    /// Also clears up, and leaves room for at least as many again.
    #[cold]
    pub fn retain(&mut self, mut stays: impl FnMut(&T) -> bool) {
        let mut places = std::mem::take(&mut self.places);
        places.retain(|place| place.waiter.as_ref().is_some_and(&mut stays));
        self.chains.clear();
        self.chains.resize(LEAST_ROOM.max(2 * places.len()), NOWHERE);
        for (index, place) in (0..).zip(&mut places) {
            if let Some(chain) = place.key.map(|key| self.chain(key)) {
                place.older = replace(&mut self.chains[chain], index);
            }
        }
        (self.front, self.len, self.places) = (0, places.len(), places);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_behaves_as_a_plain_list_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        for keys in [1, 5, 300, 100_000] {
            let (mut list, mut plain) = (Waitlist::new(), Vec::<(Option<Key>, u32)>::new());
            for serial in 0..5_000 {
                let (key, mut found) = (rng.u64(..keys) << 7, Vec::new());
                let with_key = plain.iter().rev().filter(|it| it.0 == Some(key)).map(|it| it.1);
                let with_key = Vec::from_iter(with_key);
                match rng.u8(..100) {
                    0 => {
                        list.retain(|serial| serial % 7 != 0);
                        plain.retain(|it| it.1 % 7 != 0);
                    }
                    1..10 => {
                        let oldest = (!plain.is_empty()).then(|| plain.remove(0));
                        assert_eq!(list.pop_oldest(), oldest);
                    }
                    10..20 => {
                        list.visit(key, |&mut serial| {
                            found.push(serial);
                            true
                        });
                        assert_eq!(found, with_key);
                    }
                    20..50 => {
                        list.dismiss(key, |&serial| found.push(serial));
                        plain.retain(|it| it.0 != Some(key));
                        assert_eq!(found, with_key);
                    }
                    draw => {
                        let key = (draw != 99).then_some(key);
                        list.push(key, serial);
                        plain.push((key, serial));
                    }
                }
                assert_eq!(list.len(), plain.len());
                assert!(list.places.len() <= list.chains.len());
            }
        }
    }
}
