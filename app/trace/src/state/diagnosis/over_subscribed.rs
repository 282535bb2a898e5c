//! `over-subscribed`: more of a resource is requested than exists.

use super::{Clue, FindingKind, Wording};
use crate::state::{Grant, State, Subject};

/// The most earlier requests that are given as evidence.
const MAX_RIVALS: usize = 8;

impl State {
    /// Raises a finding for each request that is newly known to have been refused.
    pub(in crate::state) fn check_grants(&mut self) {
        let grants = self.grants();
        let is_new = |grant: &Grant| !self.contexts[grant.context.index()].is_reported;
        let refused =
            (0..grants.len()).filter(|&it| !grants[it].is_granted() && is_new(&grants[it]));
        let refused =
            refused.map(|it| (grants[it].context, self.refusal(&grants[it], &grants[..it])));
        for (id, wording) in Vec::from_iter(refused) {
            let request = &mut self.contexts[id.index()];
            request.is_reported = true;
            let topic = FindingKind::OverSubscribed.on(request.creator.unwrap_or_default());
            let topic = topic.about(Subject::Context(id)).at(request.source);
            self.raise(topic, |_| wording);
        }
    }

    fn refusal(&self, refused: &Grant, earlier: &[Grant]) -> Wording {
        let Grant { resource, name, start, amount, limit, .. } = *refused;
        let unit = if resource == "memory" { " bytes" } else { "" };
        let rivals = earlier.iter().filter(|it| it.resource == resource && it.is_granted());
        let mut rivals = Vec::from_iter(rivals);
        rivals.sort_by_key(|it| std::cmp::Reverse(it.amount));
        rivals.truncate(MAX_RIVALS);
        let fix = match rivals.first() {
            Some(largest) if amount <= limit => format!(
                "let `{name}` or `{}` do with less, or raise the limit to {}{unit}",
                largest.name,
                start + amount
            ),
            _ => format!("ask for less, or raise the limit to {}{unit}", start + amount),
        };
        rivals.sort_by_key(|it| it.start);
        // A plan is granted in one go, so its requests have one time.
        let clue = |grant: &Grant| {
            let request = &self.contexts[grant.context.index()];
            let verb = if grant.is_granted() { "was granted" } else { "was refused" };
            Clue {
                time_ns: self.now_ns as i64,
                core: request.creator.unwrap_or_default(),
                text: format!(
                    "{verb} the {resource} for `{}`: {} of {limit}{unit}",
                    grant.name, grant.amount
                ),
                message: None,
                source: request.source,
            }
        };
        let left = limit.saturating_sub(start);
        let message = format!(
            "`{name}` was refused its {resource}: it needs {amount}{unit}, with {left} of {limit} left"
        );
        let evidence = rivals.into_iter().chain([refused]).map(clue).collect();
        Wording { fix, evidence, ..message.into() }
    }
}
