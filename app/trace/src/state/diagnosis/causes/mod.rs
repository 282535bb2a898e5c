//! Which findings only follow from another.
//!
//! Each pair of findings is tried once, at the end of the round that brought the later one.

mod rules;
mod ties;

use super::Severity;
use crate::state::State;
use rules::RULES;

impl State {
    /// Links the findings that have come, or changed in severity, since the last call.
    pub(super) fn link_causes(&mut self) {
        let (count, severities) = (self.findings.len(), self.findings.iter().map(|it| it.severity));
        if severities.clone().eq(self.diagnosis.linked.iter().copied()) {
            return;
        }
        let tried = std::mem::replace(&mut self.diagnosis.linked, severities.collect());
        let mut is_new =
            Vec::from_iter((0..count).map(|it| tried.get(it) != self.diagnosis.linked.get(it)));
        for (finding, is_new) in self.findings.iter_mut().zip(&mut is_new) {
            let is_lowered = |cause: &mut usize| self.diagnosis.linked[*cause] == Severity::Note;
            *is_new |= finding.cause.take_if(is_lowered).is_some();
        }
        for (effects, causes, holds) in RULES {
            let of = |kinds: &[_]| {
                Vec::from_iter((0..count).filter(|&it| kinds.contains(&self.findings[it].kind)))
            };
            let (effects, causes) = (of(effects), of(causes));
            for effect in effects {
                let fits = |&cause: &usize| {
                    (is_new[effect] || is_new[cause])
                        // An error is never tucked away under what may be intended.
                        && self.findings[cause].severity != Severity::Note
                        && holds(self, &self.findings[effect], &self.findings[cause])
                        && !self.leads_to(effect, cause)
                };
                if self.findings[effect].cause.is_none() {
                    self.findings[effect].cause = causes.iter().copied().find(fits);
                }
            }
        }
    }

    /// Whether `last` is `first`, or follows from it in any number of steps.
    fn leads_to(&self, first: usize, last: usize) -> bool {
        std::iter::successors(Some(last), |&it| self.findings[it].cause).any(|it| it == first)
    }
}

#[cfg(test)]
mod tests;
