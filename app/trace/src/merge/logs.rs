//! Places the firmware's log lines, which have no time on the trace's clock, among all cores' events.
//!
//! A line comes with a round that began after it was read. So it is put after all that this round
//! holds, on whichever core, and is never shown before what led to it.

use std::collections::VecDeque;

use ipcscope_model::Event;
use ipcscope_model::log::Line;
use serde::{Deserialize, Serialize};

use super::Trace;
use crate::state::State;

/// More lines wait only while a ring stays behind, and then the oldest are given out early.
const MAX_WAITING: usize = 1 << 16;

/// The time of a line that waits for items to be placed after.
const UNPLACED: i64 = i64::MAX - 1;

/// The lines that wait for their turn, each with its time and its core.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Logs(VecDeque<(i64, usize, Line)>);

impl Trace {
    /// Takes in a round's lines, after its items.
    pub(super) fn hold_lines(
        &mut self,
        lines: Vec<(usize, Line)>,
        sink: &mut impl FnMut(&State, &Event),
    ) {
        if lines.is_empty() && self.logs.0.is_empty() {
            return;
        }
        let reached = self.reached(|_| true).max();
        let now = reached.filter(|_| !self.is_mustering).unwrap_or(UNPLACED);
        let unplaced = self.logs.0.iter_mut().rev().take_while(|(time, ..)| *time == UNPLACED);
        unplaced.for_each(|(time, ..)| *time = now);
        for (core, line) in lines {
            if reached.is_none() && !self.is_mustering && self.logs.0.is_empty() {
                // No agent has started, and perhaps none will.
                self.give_line(core, line, sink);
            } else {
                self.logs.0.push_back((if line.is_last { i64::MAX } else { now }, core, line));
            }
            self.release_lines_beyond(MAX_WAITING, sink);
        }
    }

    /// Gives out the items and the lines up to `until`.
    pub(super) fn release_with_lines(&mut self, until: i64, sink: &mut impl FnMut(&State, &Event)) {
        while let Some((time, core, line)) = self.logs.0.pop_front_if(|(time, ..)| *time <= until) {
            self.release(time, sink);
            self.give_line(core, line, sink);
        }
        self.release(until, sink);
    }

    /// Gives out lines at the present time, until only `kept` wait.
    pub(super) fn release_lines_beyond(
        &mut self,
        kept: usize,
        sink: &mut impl FnMut(&State, &Event),
    ) {
        while self.logs.0.len() > kept
            && let Some((_, core, line)) = self.logs.0.pop_front()
        {
            self.give_line(core, line, sink);
        }
    }

    fn give_line(&mut self, core: usize, line: Line, sink: &mut impl FnMut(&State, &Event)) {
        let event = self.state.log(core, line);
        sink(&self.state, &event);
    }
}
