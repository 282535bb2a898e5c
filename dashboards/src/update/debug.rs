//! The debugger's keys, and following what it does.

use ipcscope_model::control::{Cause, Halted, Order, Sight};
use ipcscope_model::stack::{Frame, Row};

use crate::panels::memory::BYTES_A_LINE;
use crate::part::Part;
use crate::widgets::scroll::Scroll;
use crate::{Control, Dashboard, Effect, Request, Step, View};

impl Dashboard {
    pub(super) fn control(&mut self, control: Control) -> Option<Effect> {
        if !self.require_target("The debugger") {
            return None;
        }
        let sight = &self.latest.sight;
        let core = self.halted().or(sight.halted.first()).map(|halted| self.core_id(halted.core));
        let order = match (control, core) {
            (Control::HaltOrResume, None) => Ok(Order::Halt(None)),
            (Control::HaltOrResume, Some(_)) => Ok(Order::Resume(None)),
            (Control::Step | Control::Next, None) => {
                Err(format!("No core is halted. Press {} to halt them.", self.key("halt")))
            }
            (Control::Step, core) => Ok(Order::Step(core)),
            (Control::Next, core) => Ok(Order::Next(core)),
            (Control::Remove, _) => self
                .removal()
                .ok_or("Select a breakpoint or a watch in the Debug view first.".into()),
        };
        order.map_err(|why| self.complain(why)).ok().and_then(|order| self.order(order))
    }

    /// The order that removes the selected breakpoint or watch.
    pub(crate) fn removal(&self) -> Option<Order> {
        let (sight, part) = (&self.latest.sight, self.part()?);
        let row = self.row(part);
        match part {
            Part::Breakpoints => Some(Order::Delete(Some(sight.breakpoints.get(row)?.number))),
            Part::Watches => Some(Order::Unwatch(Some(sight.watches.get(row)?.name.clone()))),
            _ => None,
        }
    }

    /// Gives `order`, and goes to where its result will be.
    pub(super) fn order(&mut self, order: Order) -> Option<Effect> {
        match order {
            Order::Step(_) | Order::Next(_) if self.view != View::Debug => self.show(View::Debug),
            Order::Break(_) if self.view == View::Debug => self.show_last(Part::Breakpoints),
            Order::Watch(_) => self.show_last(Part::Watches),
            Order::Memory { .. } => {
                self.selection.address = None;
                self.show_part(Part::Memory);
            }
            _ => {}
        }
        self.ask(Request::Debug(order))
    }

    /// The debugger reads only what is in sight, so scrolling asks it for another window.
    pub(super) fn scroll_memory(&mut self, step: Step) -> Option<Effect> {
        let window = self.latest.sight.memory.as_ref()?;
        let lines = step.rows().filter(|_| self.latest.is_live())?;
        let top = self.selection.address.unwrap_or(window.address);
        let top = top.saturating_add_signed((lines * BYTES_A_LINE as isize) as i32);
        let order =
            Order::Memory { at: format!("{top:#x}"), core: Some(self.core_id(window.core)) };
        self.selection.address = Some(top);
        self.ask(Request::Debug(order))
    }

    /// Selects a core that has halted since `before`. A breakpoint's hit also takes the screen.
    pub(crate) fn attend_to_halts(&mut self, before: &Sight) {
        let sight = &self.latest.sight;
        let hits = |sight: &Sight| sight.breakpoints.iter().map(|it| it.hits).sum::<u64>();
        let is_hit = |halted: &Halted| {
            use Cause::{Breakpoint, Instruction, Message};
            matches!(halted.stop.cause, Breakpoint(_) | Message { .. } | Instruction)
        };
        // A core may run round to the very same state between two looks.
        let is_new = |halted: &&Halted| {
            !before.halted.contains(halted) || is_hit(halted) && hits(sight) > hits(before)
        };
        let selected = self.row(Part::Cores);
        let new = sight.halted.iter().filter(is_new);
        let Some(halted) = new.min_by_key(|it| (!is_hit(it), it.core != selected)) else { return };
        let (core, is_hit) = (halted.core, is_hit(halted));
        // The header says it now, and a small screen has no lines to spare.
        let is_told =
            |text: &str| sight.halted.iter().any(|it| text.contains(&it.stop.to_string()));
        self.notice.take_if(|notice| is_told(&notice.text));
        if is_hit && self.prompt.is_none() {
            self.help = None;
            self.show_part(Part::Backtrace);
        }
        if is_hit || core == selected || self.halted().is_none() {
            self.selection.rows[Part::Cores as usize] = core;
            self.select_own_frame();
        }
    }

    /// Selects the innermost frame that is the firmware's own, and not the agent's or a library's.
    pub(super) fn select_own_frame(&mut self) {
        let is_ours = |name: &str| name.trim_start_matches('<').starts_with("ipcscope_");
        let is_own = |row: &Row| match row {
            Row::Frame(Frame { is_library: false, line: 1.., function, .. }) => {
                !function.as_deref().is_some_and(is_ours)
            }
            _ => false,
        };
        let own = self.halted().and_then(|halted| halted.backtrace.rows.iter().position(is_own));
        self.selection.rows[Part::Backtrace as usize] = own.unwrap_or(0);
        if self.view == View::Debug {
            self.selection.detail = Scroll::default();
        }
    }

    fn show_part(&mut self, part: Part) {
        self.show(View::Debug);
        self.selection.parts[View::Debug as usize] = Some(part);
    }

    /// Selects the row that is about to be added, so that it is in sight and `x` takes it back.
    fn show_last(&mut self, part: Part) {
        self.show_part(part);
        self.selection.rows[part as usize] = usize::MAX;
    }

    fn core_id(&self, index: usize) -> String {
        self.latest.state.cores[index].id.to_string()
    }
}
