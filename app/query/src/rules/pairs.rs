//! What `after` and `before` have in common: the event that is expected, and the score.

use std::collections::{BTreeMap, BTreeSet};

use ipcscope_model::{counted, grouped};
use ipcscope_trace::{BlindSpot, Blindness, State};
use ipcscope_verdict::Verdict;

use super::dispatch::Rest;
use super::doubt::{End, Hidden, Unknowns};
use super::key::{self, Key};
use super::witness::{SHOWN, Sighting, Witness};
use crate::Filter;
use crate::datum::Selector;
use crate::field::has_body;
use crate::kinds::Kinds;
use crate::measure::Measure;
use crate::node::Case;
use crate::truth::Truth;

/// How many open deadlines, or keys that have been seen, a rule remembers.
pub const MAX_KEPT: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Pairs {
    pub expected: Filter,
    /// The fields of the key, for the event that is judged and for the one that is expected.
    pub keys: [Vec<Selector>; 2],
    pub within_ns: Option<u64>,
    /// Only a put and a get keep their message's number across whatever is missing.
    has_fragile_key: bool,
    /// The latest spot to end that may hide an expected event, and the same before an attach.
    ended: [Option<BlindSpot>; 2],
    pub met: u64,
    /// Those that have no key.
    keyless: u64,
    /// Those whose partner would have come before the attach.
    early: u64,
    missed: u64,
    offenders: Vec<Witness>,
    /// How many of those that were missed are of each finding.
    missed_findings: BTreeMap<u32, u64>,
    /// The findings that have been taken for an expected event.
    partners: BTreeSet<u32>,
    /// Up to when the first offender's partner could have come.
    first_deadline_ns: u64,
    /// Those that a blind spot excuses, with the first such.
    excused: (u64, Option<BlindSpot>),
    pub unknowns: Unknowns,
    pub has_overflowed: bool,
}

impl Pairs {
    pub fn new(
        subject: &Filter,
        expected: Filter,
        keys: [Vec<Selector>; 2],
        within_ns: Option<u64>,
    ) -> Self {
        let transfers = Kinds::matching(has_body);
        let has_fragile_key = (subject.possible | expected.possible).meets(!transfers)
            && keys.iter().flatten().any(|key| matches!(key, Selector::Measure(Measure::Message)));
        let (ended, offenders, missed_findings, partners, excused, unknowns) = Default::default();
        Self {
            expected,
            keys,
            within_ns,
            has_fragile_key,
            ended,
            offenders,
            missed_findings,
            partners,
            excused,
            unknowns,
            met: 0,
            keyless: 0,
            early: 0,
            missed: 0,
            first_deadline_ns: 0,
            has_overflowed: false,
        }
    }

    /// As [`key_of_expected`](Self::key_of_expected), and counts one that has no key.
    #[inline(always)]
    pub fn key_of_trigger(&mut self, case: &Case<'_>) -> Option<Option<Key>> {
        let key = key::read(&mut self.keys[0], case).if_present();
        self.keyless += u64::from(key.is_none());
        key
    }

    /// `None` if it has no key, and `Some(None)` if that is unknown.
    #[inline(always)]
    pub fn key_of_expected(&mut self, sighting: &Sighting<'_>) -> Option<Option<Key>> {
        if let Some(finding) = sighting.finding {
            self.partners.insert(finding);
        }
        key::read(&mut self.keys[1], &sighting.case).if_present()
    }

    /// Takes back what rests on a finding that has been lowered, and so matches no more.
    pub fn reconsider(&mut self, sighting: &Sighting<'_>, is_subject: bool) {
        let Some(finding) = sighting.finding else { return };
        if !is_subject {
            self.missed -= self.missed_findings.remove(&finding).unwrap_or(0);
            self.offenders.retain(|it| it.finding != Some(finding));
        }
        // Nothing says which events it alone has served.
        let is_expected = Rest::All.test(&mut self.expected, &sighting.case) != Truth::No;
        if !is_expected && self.partners.remove(&finding) {
            self.unknowns.add(sighting);
        }
    }

    fn is_blinded_by(&self, state: &State, spot: &BlindSpot) -> bool {
        match spot.cause {
            Blindness::Halt => self.within_ns.is_some(),
            Blindness::Unwatched | Blindness::Unread | Blindness::Damage => {
                self.expected.may_hide(state, spot)
            }
            _ => self.has_fragile_key || self.expected.may_hide(state, spot),
        }
    }

    /// With no deadline, what came before an attach is as much a doubt as any gap.
    fn is_early(&self, spot: &BlindSpot) -> bool {
        matches!(spot.cause, Blindness::Unattached | Blindness::Unwatched)
            && self.within_ns.is_some()
    }

    pub fn take_spot(&mut self, state: &State, spot: &BlindSpot) {
        if self.is_blinded_by(state, spot) {
            self.ended[usize::from(self.is_early(spot))] = Some(*spot);
            if self.undoes_failure(spot) {
                self.excused = (self.excused.0 + self.missed, self.excused.1.or(Some(*spot)));
                self.missed = 0;
                self.missed_findings.clear();
                self.offenders.clear();
            }
        }
    }

    /// Some spots are noticed only long after they began.
    fn undoes_failure(&self, spot: &BlindSpot) -> bool {
        self.missed != 0 && spot.since_ns <= self.first_deadline_ns
    }

    /// The first offender, while its partner may yet be shown.
    #[inline]
    pub fn recent_offender(&self, now_ns: u64) -> Option<&Witness> {
        self.offenders.first().filter(|_| now_ns <= self.first_deadline_ns)
    }

    /// The order of two cores' events has turned out to be in doubt.
    pub fn pardon(&mut self) {
        for witness in self.offenders.drain(..) {
            self.unknowns.add_at(witness.event.time_ns, || witness);
        }
        self.missed = 0;
        self.missed_findings.clear();
    }

    /// No partner of `witness` is known between these times. Says whether it is the first offender.
    pub fn miss(
        &mut self,
        state: &State,
        witness: Witness,
        [since_ns, until_ns]: [u64; 2],
        is_sure: bool,
    ) -> bool {
        let ended = self.ended.iter().flatten().filter(|spot| spot.until_ns >= since_ns);
        let open = state.blind_spots.open().filter(|spot| spot.since_ns <= until_ns);
        let spot = ended.chain(open.filter(|spot| self.is_blinded_by(state, spot))).next().copied();
        match spot {
            Some(spot) if self.is_early(&spot) => self.early += 1,
            Some(spot) => self.excused = (self.excused.0 + 1, self.excused.1.or(Some(spot))),
            None if !is_sure => self.unknowns.add_at(witness.event.time_ns, || witness),
            None => {
                self.missed += 1;
                if let Some(finding) = witness.finding {
                    *self.missed_findings.entry(finding).or_default() += 1;
                }
                if self.missed == 1 {
                    self.first_deadline_ns = until_ns;
                }
                if self.offenders.len() < SHOWN {
                    self.offenders.push(witness);
                }
                return self.missed == 1;
            }
        }
        false
    }

    fn late_spot<'a>(&self, state: &'a State) -> Option<&'a BlindSpot> {
        let mut open = state.blind_spots.open();
        open.find(|spot| self.undoes_failure(spot) && self.is_blinded_by(state, spot))
    }

    /// `open` deadlines have yet to pass.
    pub fn verdict(&self, state: &State, hidden: &Hidden, end: End, open: u64) -> Verdict {
        let is_doubtful = self.missed + self.excused.0 + self.unknowns.count + hidden.events != 0
            || end == End::Cut && open != 0
            || self.met == 0 && open + self.early + self.keyless != 0;
        match (self.missed != 0 && self.late_spot(state).is_none(), is_doubtful) {
            (true, _) => Verdict::Fail,
            (false, true) => Verdict::Inconclusive,
            (false, false) => Verdict::Pass,
        }
    }

    /// `done` is what should have happened to each, such as `followed within 2 ms`.
    pub fn measured(&self, done: &str, open: u64) -> String {
        let judged = counted(self.met + self.missed, "event");
        let score = match (self.missed, self.met) {
            (0, 0)
                if open + self.early + self.keyless + self.excused.0 + self.unknowns.count == 0 =>
            {
                "no event calls for another".into()
            }
            (0, 0) => "no event could be judged".into(),
            (0, _) => format!("{judged} {done}"),
            (missed, _) => format!("{} of {judged} not {done}", grouped(missed)),
        };
        let uncounted = [
            (open, "still open at the end"),
            (self.early, "too near the start of the trace"),
            (self.keyless, "without the key"),
        ];
        let uncounted = uncounted.into_iter().filter(|(count, _)| *count != 0);
        let uncounted =
            Vec::from_iter(uncounted.map(|(count, why)| format!("{} {why}", grouped(count))));
        if uncounted.is_empty() {
            score
        } else {
            format!("{score} (not counted: {})", uncounted.join(", "))
        }
    }

    /// A clause that says why some could not be judged, apart from what their events lack.
    pub fn cause(&self, state: &State) -> Option<String> {
        let overflow = format!("a rule remembers only {} events", grouped(MAX_KEPT as u64));
        let spot = self.excused.1.as_ref().or(self.late_spot(state));
        spot.map(|spot| spot.words(state)).or(self.has_overflowed.then_some(overflow))
    }

    pub fn offenders(&self) -> Vec<Witness> {
        self.offenders.clone()
    }
}
