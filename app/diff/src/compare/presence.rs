//! Channels and calls that came or went, or fell silent.

use ipcscope_model::{Nanos, counted, grouped};
use ipcscope_verdict::Evidence;

use super::{Pair, Side, TOO_FEW};
use crate::profile::{Key, Profile, Sort};
use crate::results::Judgement;
use crate::settings::Aspect;

/// So many messages in one run make it a change that the other has none.
const TELLING: usize = 8;

/// For a flow that `other`, which is called `title`, does not have at all.
pub fn only_in(
    key: &Key,
    side: Side<'_>,
    title: &str,
    other: &Profile,
) -> Option<(Aspect, Judgement)> {
    let Side { run, flow, .. } = side;
    // Its port's own outcome says it all.
    if key.sort == Sort::Asks {
        return None;
    }
    let sent = counted(flow.totals.sent(), "message");
    let said = format!("missing from {title}; it has {sent} in {}", side.title);
    let is_transient = run.channel(flow).is_some_and(|channel| channel.deleted);
    let judgement = if run.is_nameless(flow) {
        Judgement::Open(format!("its name is not known, so it cannot be found in {title}"))
    } else if flow.known_since_ns > run.matched_by(other) {
        let when = Nanos(flow.known_since_ns);
        Judgement::NotCompared("the other run ends too soon", format!("{said}, from {when} on"))
    } else if is_transient && !other.manifest.from_reset {
        Judgement::NotCompared("the other run began after it was deleted", said)
    } else if other.flows.values().any(|flow| other.is_nameless(flow)) {
        Judgement::Open(format!("{said}, but it may be a channel whose name is not known"))
    } else if other.state.has_loss() && (is_transient || key.sort == Sort::Call) {
        Judgement::Open(format!("{said}, but it may have come and gone in a gap"))
    } else {
        Judgement::Worse(said, first_put(side))
    };
    Some((Aspect::Presence, judgement))
}

/// For a flow that both runs have, though perhaps only one of them uses it.
pub fn silence(pair: Pair<'_>) -> Judgement {
    let counts = [pair.old, pair.new].map(|side| side.flow.totals.sent());
    let (busy, silent) = match counts {
        [(1..), 0] => (pair.old, pair.new),
        [0, (1..)] => (pair.new, pair.old),
        [old, new] => {
            let (old, new) = (counted(old, "message"), grouped(new));
            return Judgement::Same(format!("{old}, and {new} now"));
        }
    };
    let sent = counted(busy.flow.totals.sent(), "message");
    let said = format!("silent in {}; it has {sent} in {}", silent.title, busy.title);
    let by_ns = busy.run.matched_by(silent.run);
    let seen: usize = busy.flow.writers.iter().map(|writer| writer.times_by(by_ns)).sum();
    let slices = 0..busy.run.first(by_ns - busy.run.start_ns()).end - 1;
    if seen.max(busy.flow.totals.over(slices).0.sent as usize) < TELLING {
        Judgement::NotCompared(TOO_FEW, said)
    } else if silent.flow.totals.over(silent.run.all()).1 < silent.run.length_ns() / 2 {
        Judgement::Open(format!("{said}, but its counters were not read after a gap or a mute"))
    } else {
        Judgement::Worse(said, first_put(busy))
    }
}

fn first_put(side: Side<'_>) -> Option<Evidence> {
    let firsts = side.flow.writers.iter().filter_map(|writer| writer.first.as_deref());
    side.evidence(firsts.min_by_key(|moment| moment.number))
}
