//! The order of a channel's messages.

use ipcscope_model::counted;

use super::habits::{Habits, differences, together};
use super::{BY_CHANCE, Pair, Side};
use crate::profile::{Counter, Moment, Sequence};
use crate::results::Judgement;

/// A field that has risen by one this often, and has done nothing else, numbers the messages.
const FEWEST_STEPS: u64 = 20;
/// After this many, a single skip that nothing explains is a lost message.
const STEPS_FOR_A_LOSS: u64 = 100;

pub fn compare(pair: Pair<'_>) -> Judgement {
    let sequences = [&pair.old.flow.sequence, &pair.new.flow.sequence];
    let mut judgements = numbering(pair);
    let is_shared =
        |name: &str| sequences.iter().all(|it| it.kinds.iter().any(|kind| kind.0 == name));
    if sequences.iter().all(|sequence| !sequence.kinds.is_empty()) {
        let habits = sequences.map(|sequence| kinds(sequence, is_shared));
        let count = habits[1].len() - sequences[1].kinds.len();
        judgements
            .push(Judgement::Same(format!("kinds follow each other in the same {count} ways")));
        judgements.extend(differences(pair, habits, |side, _| hides(side, true)));
    }
    // The trace pairs one writer's puts and gets in turn, so only another's can be seen to overtake.
    let writers = |side: Side<'_>| side.flow.writers.iter().filter(|it| it.is_seen()).count();
    if writers(pair.old) > 1 && writers(pair.new) > 1 {
        let what = "a message is got after a newer one";
        let habits =
            [pair.old, pair.new].map(|side| Habits::from([(what.into(), &side.flow.overtakes)]));
        let overtakes = pair.new.flow.overtakes.is_seen();
        let said =
            if overtakes { "its writers still overtake each other" } else { "no writer overtakes" };
        judgements.push(Judgement::Same(said.into()));
        let changes = differences(pair, habits, |side, _| hides(side, false));
        judgements.extend(changes.into_iter().map(|judgement| match judgement {
            Judgement::Worse(said, _) if !overtakes => Judgement::Better(said),
            judgement => judgement,
        }));
    }
    match (together(judgements), pair.lack(|flow| flow.totals.unseen())) {
        (Some(Judgement::Same(said)), Some(lack)) => {
            Judgement::Open(format!("{said} in what was seen, but {lack}"))
        }
        (Some(Judgement::Same(said)), _) if sequences.iter().any(|it| it.has_unread_kinds) => {
            Judgement::NotCompared("some payloads were not captured", said)
        }
        (Some(judgement), _) => judgement,
        (None, _) => Judgement::NotCompared(
            "no captured payload has a kind or a number",
            "capture messages that have an enum or a counter".into(),
        ),
    }
}

/// Each kind of message, and which follows which among those that both runs have.
fn kinds(sequence: &Sequence, is_shared: impl Fn(&str) -> bool) -> Habits<'_> {
    let kinds = sequence.kinds.iter().map(|(name, habit)| (format!("`{name}` is sent"), habit));
    let successions = sequence.successions.iter().filter_map(|(&(first, next), habit)| {
        let [first, next] = [first, next].map(|kind| &sequence.kinds[kind].0);
        (is_shared(first) && is_shared(next))
            .then(|| (format!("`{next}` follows `{first}`"), habit))
    });
    kinds.chain(successions).collect()
}

fn hides(side: Side<'_>, needs_kinds: bool) -> Option<String> {
    if side.is_partial() {
        return Some(side.why_partial());
    }
    (needs_kinds && side.flow.sequence.has_unread_kinds)
        .then(|| format!("some payloads of {} were not captured", side.title))
}

/// Fields that number the baseline's messages must still do so.
fn numbering(pair: Pair<'_>) -> Vec<Judgement> {
    let Pair { old, new, chance, .. } = pair;
    let numbers = old.flow.sequence.counters.iter().filter(|counter| {
        counter.rises_by_one >= FEWEST_STEPS && !counter.falls.is_seen() && !counter.jumps.is_seen()
    });
    let judge = |before: &Counter| {
        let path = &before.path;
        let counter = new.flow.sequence.counters.iter().find(|counter| counter.path == *path)?;
        let (what, habit) = match (&counter.falls, &counter.jumps) {
            (falls, _) if falls.is_seen() => ("repeats or goes back", falls),
            (_, jumps) if jumps.is_seen() => ("skips", jumps),
            _ if counter.rises_by_one == 0 => return None,
            _ => return Some(Judgement::Same(format!("`{path}` still counts up"))),
        };
        let mut said = format!("`{path}` {what} {}", habit.how_often());
        if !counter.falls.is_seen() && counter.skipped > 0 {
            said += &format!(", leaving out {}", counted(counter.skipped, "number"));
        }
        said += ", and only counts up in the baseline";
        // Healthy firmware may drop a message that is refused or overdue, but does not reorder any.
        Some(if counter.falls.is_seen() || habit.times_by(u64::MAX) >= chance.times() {
            Judgement::Worse(said, new.evidence(habit.first.as_deref()))
        } else if let Some(loss) = counter.losses.first.as_deref() {
            match doubt_of(loss, new, before) {
                Some(doubt) => Judgement::Open(format!("{said}, but {doubt}")),
                None => Judgement::Worse(said, new.evidence(Some(loss))),
            }
        } else {
            Judgement::NotCompared(BY_CHANCE, said)
        })
    };
    numbers.filter_map(judge).collect()
}

/// Why a skip may be no lost message after all. `before` is the baseline's counter.
fn doubt_of(loss: &Moment, new: Side<'_>, before: &Counter) -> Option<String> {
    let has_gap = new.run.manifest.from_reset && new.run.state.has_loss();
    if has_gap || new.flow.totals.unseen() > 0 {
        return Some(new.why_partial());
    }
    // What is passed on keeps its number, so the skip shows later than the refusal.
    let mut flows = new.run.flows.iter();
    if let Some((key, _)) = flows.find(|(_, it)| it.failures.times_by(loss.event.time_ns) > 0) {
        return Some(format!("an earlier failure on `{}` may be the cause", key.label()));
    }
    (before.rises_by_one < STEPS_FOR_A_LOSS)
        .then(|| "the baseline has too few messages to rule that out; record a longer one".into())
}
