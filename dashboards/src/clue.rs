//! What a finding rests on.

use ipcscope_trace::{Clue, Finding};

/// A finding's evidence, or if it has none, its own moment.
pub fn clues(finding: &Finding) -> Vec<Clue> {
    let Finding { time_ns, core, source, ref evidence, .. } = *finding;
    let own = || Clue {
        time_ns: time_ns as i64,
        core,
        text: "was here when it was found".into(),
        message: None,
        source,
    };
    if evidence.is_empty() { vec![own()] } else { evidence.clone() }
}
