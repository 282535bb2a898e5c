//! Says when the events of tasks or interrupts take the link from the messages.

use ipcscope_model::setting::Group;
use ipcscope_trace::State;

use super::Rules;

/// Fewer events say little about the rest of the run.
const ENOUGH: u64 = 1000;

/// What to mute, if a core has lost events and most of all that it made were of these groups.
pub fn advice(state: &State, rules: &Rules) -> Option<String> {
    let mut losers = state.cores.iter().enumerate().filter(|(_, core)| core.lost != 0);
    losers.find_map(|(index, core)| {
        let all = Some(core.events + core.lost).filter(|&all| all >= ENOUGH)?;
        let percent = |group| (state.events_of(index, group) * 100 / all).min(100);
        let recorded = Group::ALL.into_iter().filter(|&group| !rules.mutes(group));
        let heavy = recorded.map(|group| (group, percent(group)));
        let heavy = Vec::from_iter(heavy.filter(|&(_, percent)| percent >= 20));
        let total = heavy.iter().map(|(_, percent)| percent).sum::<u64>().min(100);
        let mutes =
            Vec::from_iter(heavy.iter().map(|(group, _)| format!("--mute {}", group.name())));
        let nouns = Vec::from_iter(heavy.iter().map(|(group, _)| &group.name()[1..]));
        (total >= 50).then(|| {
            format!(
                "Warning: {} loses events, and {total}% of all that it makes are of {}; `{}` \
                 leaves the link to its messages.",
                state.core_label(index),
                nouns.join(" and "),
                mutes.join(" "),
            )
        })
    })
}
