//! What a flow does in one run and never in the other.

use std::collections::{BTreeMap, BTreeSet};

use ipcscope_trace::Core;
use ipcscope_verdict::Evidence;

use super::{BY_CHANCE, Pair, Side, TITLES};
use crate::profile::{Habit, Moment, Sort};
use crate::results::Judgement;

/// A run's habits, each in words that are the same in any run.
pub type Habits<'a> = BTreeMap<String, &'a Habit>;

/// The most differences that one outcome names.
const MAX_NAMED: usize = 3;

impl Side<'_> {
    /// Whether it lacks any of the flow's puts or gets.
    pub fn is_partial(self) -> bool {
        self.flow.totals.unseen() > 0 || self.flow.totals.untimed() > 0
    }

    pub fn why_partial(self) -> String {
        format!("a gap or a mute hides some of {}", self.title)
    }

    /// Evidence is only ever of the new run, which is the one that is opened to see it.
    pub fn evidence(self, moment: Option<&Moment>) -> Option<Evidence> {
        moment.filter(|_| self.title == TITLES[1]).map(|moment| self.run.evidence(moment))
    }
}

/// Judges each habit that one run has and the other lacks. `hides` says why a run may lack one that
/// its firmware has.
pub fn differences(
    pair: Pair<'_>,
    [old, new]: [Habits<'_>; 2],
    hides: impl Fn(Side<'_>, &str) -> Option<String>,
) -> Vec<Judgement> {
    let needed = pair.chance.shared_by(old.len()).times();
    let mut judgements = Vec::new();
    for (side, habits, other, others) in
        [(pair.new, &new, pair.old, &old), (pair.old, &old, pair.new, &new)]
    {
        let lacked =
            habits.iter().filter(|(what, _)| !others.get(*what).is_some_and(|it| it.is_seen()));
        for (what, habit) in lacked {
            let times = habit.times_by(side.run.matched_by(other.run));
            let often = habit.how_often();
            let said = format!("{what} {often} in {}, and never in {}", side.title, other.title);
            judgements.push(match hides(other, what) {
                _ if !habit.is_seen() => continue,
                _ if times < needed => Judgement::NotCompared(BY_CHANCE, said),
                Some(why) => Judgement::Open(format!("{said}, but {why}")),
                None => Judgement::Worse(said, side.evidence(habit.first.as_deref())),
            });
        }
    }
    judgements
}

/// The weightiest of `judgements`, with the words of its like. `None` if there are none.
pub fn together(mut judgements: Vec<Judgement>) -> Option<Judgement> {
    let most = judgements.iter().map(Judgement::weight).max()?;
    judgements.retain(|judgement| judgement.weight() == most);
    let (more, mut like) = (judgements.len().saturating_sub(MAX_NAMED), judgements.into_iter());
    let mut first = like.next()?;
    for mut next in like.take(MAX_NAMED - 1) {
        *first.detail() += &format!("; {}", next.detail());
    }
    if more > 0 {
        *first.detail() += &format!("; and {more} more");
    }
    Some(first)
}

/// The cores that write and read it. Their ids are compared, since a core may be renamed.
pub fn cores(pair: Pair<'_>) -> Judgement {
    let [writes, reads] =
        if pair.key.sort == Sort::Channel { ["writes", "reads"] } else { ["asks", "is answered"] };
    let name = |core: &Core, verb| format!("core {} {verb}", core.id);
    let habits = [pair.old, pair.new].map(|Side { run, flow, .. }| {
        let cores = || run.state.cores.iter();
        let writers = cores().map(|core| name(core, writes)).zip(&flow.writers);
        let readers = cores().map(|core| name(core, reads)).zip(&flow.readers);
        Habits::from_iter(writers.chain(readers).filter(|(_, habit)| habit.is_seen()))
    });
    let all = Vec::from_iter(habits[1].keys().cloned()).join(", ");
    // The target's tables say which cores have ever used a channel, whatever the trace lacks.
    let users = |Side { run, flow, .. }: Side<'_>| {
        let channel = run.channel(flow).filter(|_| pair.key.sort == Sort::Channel)?;
        let writers = channel.writers.iter().map(|core| name(&run.state.cores[core], writes));
        let readers = channel.readers.iter().map(|core| name(&run.state.cores[core], reads));
        Some(BTreeSet::from_iter(writers.chain(readers)))
    };
    let hides = |side: Side<'_>, what: &str| {
        let may_have = users(side).is_none_or(|users| users.contains(what));
        (side.is_partial() && may_have).then(|| side.why_partial())
    };
    together(differences(pair, habits, hides)).unwrap_or_else(|| {
        match pair.lack(|flow| flow.totals.unseen()) {
            Some(lack) if users(pair.old) != users(pair.new) => {
                Judgement::Open(format!("other cores are set up to use it, and {lack}"))
            }
            _ => Judgement::Same(all),
        }
    })
}

/// Refused puts, and asks that got no answer. `None` unless only one run has any.
pub fn failures(pair: Pair<'_>) -> Option<Judgement> {
    let what =
        if pair.key.sort == Sort::Channel { "a put is refused" } else { "it times out or fails" };
    let habits =
        [pair.old, pair.new].map(|side| Habits::from([(what.into(), &side.flow.failures)]));
    let hides = |side: Side<'_>, _: &str| {
        let is_counted = side.run.channel(side.flow).is_some_and(|channel| channel.refused > 0);
        let may_have = is_counted || pair.key.sort != Sort::Channel;
        let is_blind = side.run.state.has_loss() || side.flow.totals.unseen() > 0;
        (may_have && is_blind).then(|| side.why_partial())
    };
    Some(match together(differences(pair, habits, hides))? {
        Judgement::Worse(said, _) if pair.old.flow.failures.is_seen() => Judgement::Better(said),
        judgement => judgement,
    })
}
