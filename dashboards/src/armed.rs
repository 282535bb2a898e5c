//! The faults that the agents have been told to inject, and have not yet been seen to.

use ipcscope_model::setting::{FaultRule, fault_name, fault_text};
use ipcscope_model::{Event, Kind, printable};
use ipcscope_trace::{State, Subject};

/// Faults that wait to strike, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Armed(Vec<Waiting>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Waiting {
    /// Its `times` is how many strikes have not been seen.
    rule: FaultRule,
    /// Whether events were lost since it was armed, which may have been strikes.
    is_in_doubt: bool,
}

impl Armed {
    /// Notes that `rule` is being sent to an agent.
    pub fn add(&mut self, rule: &FaultRule) {
        let rule = FaultRule { name: printable(&rule.name), ..*rule };
        let kind = fault_name(rule.fault);
        match rule.times {
            0 => self.forget(|old| old.name == rule.name && fault_name(old.fault) == kind),
            _ => self.0.push(Waiting { rule, is_in_doubt: false }),
        }
    }

    /// Notes that the agent did not take it.
    pub fn withdraw(&mut self, rule: &FaultRule) {
        let rule = FaultRule { name: printable(&rule.name), ..*rule };
        if let Some(index) = self.0.iter().rposition(|old| old.rule == rule) {
            self.0.remove(index);
        }
    }

    /// Those of the channel or pool called `name`, each as in `drop ×2 armed`.
    pub(crate) fn of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = String> {
        self.0.iter().filter(move |it| it.rule.name == name).map(|Waiting { rule, is_in_doubt }| {
            let bound = if *is_in_doubt { "up to " } else { "" };
            format!("{} {bound}×{} armed", fault_text(rule.fault), rule.times)
        })
    }

    pub(crate) fn overhear(&mut self, state: &State, event: &Event) {
        let name = || {
            let subject = event.channel.map(Subject::Channel).or(event.pool.map(Subject::Pool));
            state.name(subject.unwrap_or(Subject::None))
        };
        match event.kind {
            Kind::Fault(strike) => {
                let mut rules = self.0.iter_mut().map(|it| &mut it.rule);
                if let Some(rule) = rules.find(|it| it.name == name() && it.fault == strike.fault())
                {
                    rule.times -= 1;
                }
                self.forget(|rule| rule.times == 0);
            }
            Kind::Gap(_) => self.0.iter_mut().for_each(|it| it.is_in_doubt = true),
            // They do not strike another that is made with the same name.
            Kind::Delete => self.forget(|rule| rule.name == name()),
            // A reset makes an agent forget its faults.
            Kind::Boot => {
                let id = state.cores[usize::from(event.core)].id;
                self.forget(|rule| rule.core.is_none_or(|core| core == id));
            }
            _ => {}
        }
    }

    fn forget(&mut self, is_over: impl Fn(&FaultRule) -> bool) {
        self.0.retain(|it| !is_over(&it.rule));
    }
}
