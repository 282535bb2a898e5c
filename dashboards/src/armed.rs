//! The faults that the agents have been told to inject, and have not yet been seen to.

use ipcscope_model::setting::{FaultRule, fault_name};
use ipcscope_model::{Event, Kind, printable};
use ipcscope_trace::{State, Subject};

/// Faults that wait to strike, oldest first. Each one's `times` is how many strikes are left.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Armed(Vec<FaultRule>);

impl Armed {
    /// Notes that `rule` is being sent to an agent.
    pub fn add(&mut self, rule: &FaultRule) {
        let rule = FaultRule { name: printable(&rule.name), ..*rule };
        let kind = fault_name(rule.fault);
        match rule.times {
            0 => self.0.retain(|old| (&old.name, fault_name(old.fault)) != (&rule.name, kind)),
            _ => self.0.push(rule),
        }
    }

    /// Notes that the agent did not take it.
    pub fn withdraw(&mut self, rule: &FaultRule) {
        let rule = FaultRule { name: printable(&rule.name), ..*rule };
        if let Some(index) = self.0.iter().rposition(|old| *old == rule) {
            self.0.remove(index);
        }
    }

    pub(crate) fn of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a FaultRule> {
        self.0.iter().filter(move |rule| rule.name == name)
    }

    pub(crate) fn overhear(&mut self, state: &State, event: &Event) {
        match event.kind {
            Kind::Fault(strike) => {
                let subject = event.channel.map(Subject::Channel).or(event.pool.map(Subject::Pool));
                let struck = (state.name(subject.unwrap_or(Subject::None)), strike.fault());
                if let Some(rule) = self.0.iter_mut().find(|it| (&*it.name, it.fault) == struck) {
                    rule.times -= 1;
                }
                self.0.retain(|rule| rule.times != 0);
            }
            // A reset makes an agent forget its faults.
            Kind::Boot => {
                let id = state.cores[usize::from(event.core)].id;
                self.0.retain(|rule| rule.core.is_some_and(|core| core != id));
            }
            _ => {}
        }
    }
}
