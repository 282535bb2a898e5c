//! A buffer that is freed while it is free.

use super::holders::only_carrier;
use super::use_after_free::Misuse;
use crate::state::diagnosis::{FindingKind::DoubleFree, Wording};
use crate::state::{State, Subject};

impl State {
    pub(super) fn name_double_free(&mut self, misuse: &Misuse) {
        let Misuse { buffer: (pool, index), freed, deed, .. } = *misuse;
        let source = deed.source.or(freed.taken_at);
        self.raise(
            DoubleFree.on(deed.core.into()).about(Subject::Pool(pool)).at(source),
            |state| {
                let buffer = super::buffer(state, pool, index);
                let taken =
                    freed.taken_at.map(|_| format!(", taken{},", state.at_line(freed.taken_at)));
                Wording {
                    message: format!(
                        "{buffer}{} was freed twice: by {}, and again by {}",
                        taken.unwrap_or_default(),
                        freed.deed.by(state),
                        deed.by(state)
                    ),
                    fix: "settle who frees it on each path, as when a call that takes it fails"
                        .into(),
                    evidence: vec![
                        freed.deed.clue(format!("freed {buffer}")),
                        deed.clue("freed it again"),
                    ],
                    channel: only_carrier(state, pool),
                    ..Wording::default()
                }
            },
        );
    }
}
