//! Reads a channel's percentiles for each column of time.

use std::ops::ControlFlow;

use ipcscope_history::overview::Sign;
use ipcscope_history::{Error, History};
use ipcscope_model::{ChannelId, Kind};

use super::is_timed_in;
use crate::At;
use crate::inquiry::{Errand, Question};

/// Up to this many events, each is read. Beyond that, the history's summaries stand in for them.
const MOST_READ: u64 = 2_000_000;

#[derive(Clone, PartialEq)]
pub struct Charting {
    pub channel: ChannelId,
    pub columns: usize,
    pub edition: u64,
}

pub struct Course {
    pub channel: ChannelId,
    pub since_ns: u64,
    pub until_ns: u64,
    pub columns: Vec<Column>,
    /// Whether each column has the highest figures of the summaries that it meets.
    pub is_coarse: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Column {
    /// The p50, the p99 and the longest, if it has any message.
    pub figures: Option<[u64; 3]>,
    pub has_gap: bool,
}

impl Course {
    pub fn column(&self, time_ns: u64) -> usize {
        let span = u128::from(self.until_ns - self.since_ns) + 1;
        let since = u128::from(time_ns.clamp(self.since_ns, self.until_ns) - self.since_ns);
        (since * self.columns.len() as u128 / span) as usize
    }

    /// The middle of `column`.
    pub fn time_ns(&self, column: usize) -> u64 {
        let share = (column as f64 + 0.5) / self.columns.len() as f64;
        self.since_ns + ((self.until_ns - self.since_ns) as f64 * share) as u64
    }

    fn mark_gap(&mut self, time_ns: u64) {
        let column = self.column(time_ns);
        self.columns[column].has_gap = true;
    }

    fn read(&mut self, history: &History, errand: &Errand, first: u64) -> Result<(), Error> {
        let mut all = vec![Vec::new(); self.columns.len()];
        history.scan(At::Event(first), 0, errand.cancel(), |state, event| {
            if is_timed_in(state, event, self.channel) {
                all[self.column(event.time_ns)].extend(event.latency.map(|latency| latency.ns));
            } else if let Kind::Gap(_) = event.kind {
                self.mark_gap(event.time_ns);
            }
            if event.time_ns > self.until_ns {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        for (column, mut times) in self.columns.iter_mut().zip(all) {
            let count = times.len();
            let rank =
                |percent: usize| *times.select_nth_unstable((count * percent).div_ceil(100) - 1).1;
            column.figures =
                (count != 0).then_some([50, 99, 100]).map(|percents| percents.map(rank));
        }
        Ok(())
    }

    fn summarise(&mut self, history: &History) -> Result<(), Error> {
        for stretch in history.stretches() {
            let summary = stretch.summary()?;
            let gaps = summary.landmarks.iter().filter(|landmark| landmark.sign == Sign::Gap);
            gaps.for_each(|gap| self.mark_gap(gap.time_ns));
            let spread = summary.latencies.iter().find(|it| it.channel == self.channel);
            let Some(own) = spread.map(|it| [it.p50_ns, it.p99_ns, it.max_ns]) else { continue };
            let columns = self.column(summary.since_ns)..=self.column(summary.until_ns);
            for column in &mut self.columns[columns] {
                let others = column.figures.unwrap_or_default();
                column.figures = Some(std::array::from_fn(|at| own[at].max(others[at])));
            }
        }
        Ok(())
    }
}

impl Question for Charting {
    type Answer = Course;

    fn answer(&self, history: &History, errand: &Errand) -> Result<Course, Error> {
        let extent = history.extent();
        let mut course = Course {
            channel: self.channel,
            since_ns: extent.start.now_ns,
            until_ns: extent.end.now_ns,
            columns: vec![Column::default(); self.columns.max(1)],
            is_coarse: extent.end.events - extent.start.events > MOST_READ,
        };
        match course.is_coarse {
            true => course.summarise(history)?,
            false => course.read(history, errand, extent.start.events + 1)?,
        }
        Ok(course)
    }

    fn outdates(&self, running: &Self) -> bool {
        self.channel != running.channel
    }
}
