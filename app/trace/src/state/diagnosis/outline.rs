//! The order in which findings are shown.

use crate::State;

impl State {
    /// Each finding's place in the list, and how many causes it is under. One that has no cause
    /// comes in order of time, and its consequences come straight after it.
    pub fn findings_by_cause(&self) -> Vec<(usize, usize)> {
        let count = self.findings.len();
        let mut effects = vec![Vec::new(); count];
        for (place, finding) in self.findings.iter().enumerate() {
            finding.cause.into_iter().for_each(|cause| effects[cause].push(place));
        }
        // Findings that blame each other are under nothing, and must still be shown.
        let roots =
            (0..count).filter(|&place| self.findings[place].cause.is_none()).chain(0..count);
        let (mut rows, mut is_shown) = (Vec::new(), vec![false; count]);
        for root in roots {
            let mut pending = vec![(root, 0)];
            while let Some((place, depth)) = pending.pop() {
                if !std::mem::replace(&mut is_shown[place], true) {
                    rows.push((place, depth));
                    pending.extend(effects[place].iter().rev().map(|&effect| (effect, depth + 1)));
                }
            }
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use crate::{FindingKind, State};

    #[test]
    fn a_consequence_follows_its_cause_even_if_it_came_first_and_a_cycle_hides_nothing() {
        let mut state = State::new(1, true);
        for (place, cause) in
            [Some(2), None, None, Some(0), Some(5), Some(4)].into_iter().enumerate()
        {
            state.raise(FindingKind::TableFull.on(0).case(place as u32), |_| String::new().into());
            state.findings[place].cause = cause;
        }
        assert_eq!(state.findings_by_cause(), [(1, 0), (2, 0), (0, 1), (3, 2), (4, 0), (5, 1)]);
    }
}
