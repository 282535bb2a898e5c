//! Whether a percentile is within a limit depends only on how many values are. So exact counts
//! decide that, with no values kept.

use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Percentiles are in these parts of the whole.
pub const WHOLE: u64 = 1_000_000_000;

const ORDERS: [Ordering; 3] = [Less, Equal, Greater];

/// The least and the most that a value's order to the limit may be.
pub type Orders = [Ordering; 2];

/// Something for each [`Orders`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ByOrders<T>([[T; 3]; 3]);

impl<T> ByOrders<T> {
    pub fn new(each: impl Fn(Orders) -> T) -> Self {
        Self(ORDERS.map(|least| ORDERS.map(|most| each([least, most]))))
    }

    #[inline(always)]
    pub fn at(&mut self, orders: Orders) -> &mut T {
        let [least, most] = orders.map(|order| (order as i8 + 1) as usize);
        &mut self.0[least][most]
    }

    fn all(&self) -> impl Iterator<Item = (Orders, &T)> {
        let orders = ORDERS.into_iter().flat_map(|least| ORDERS.map(|most| [least, most]));
        orders.zip(self.0.as_flattened())
    }
}

/// Counts events by where their values lie.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ranks {
    /// Those that surely match.
    pub sure: ByOrders<u64>,
    pub unsure: ByOrders<u64>,
}

impl Ranks {
    pub fn total(&self) -> u64 {
        self.sure.all().chain(self.unsure.all()).map(|(_, count)| count).sum()
    }

    /// Where the percentile may lie, if up to `hidden` more events may have any value.
    pub fn percentile(&self, share: u64, hidden: u64) -> Orders {
        // Whether it is at or below `order` when all that is open goes that way, or the other.
        let reaches = |order: Ordering, is_lucky: bool| {
            let count = |counts: &ByOrders<u64>, is_low: bool| -> u64 {
                let lies = |orders: &Orders| (orders[usize::from(!is_lucky)] <= order) == is_low;
                counts.all().filter(|(orders, _)| lies(orders)).map(|(_, count)| count).sum()
            };
            let (low, high) = (count(&self.sure, true), count(&self.sure, false));
            let open = count(&self.unsure, is_lucky) + hidden;
            low + u64::from(is_lucky) * open >= rank(share, low + high + open)
        };
        [true, false].map(|is_lucky| {
            [Less, Equal].into_iter().find(|&order| reaches(order, is_lucky)).unwrap_or(Greater)
        })
    }
}

/// The place, from 1, of the percentile among `count` values in order.
pub fn rank(share: u64, count: u64) -> u64 {
    ((u128::from(share) * u128::from(count)).div_ceil(WHOLE.into()) as u64).max(1)
}
