//! Finds the patterns that repeat, and shows one repeat of each.

use std::ops::Range;

/// The most rows in a pattern.
const LONGEST: usize = 128;
/// A fold needs this many repeats, and must hide this many rows.
const LEAST: usize = 3;
/// A fold may be inside this many others, less one.
pub const DEEPEST: usize = 2;

/// `count` times the `period` rows from `start`. A row that is in no pattern is a run of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub start: usize,
    pub period: usize,
    pub count: usize,
}

/// A line of the diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Item {
    pub content: Content,
    /// For each fold that it is in, outermost first, whether it is that one's first line.
    pub folds: [Option<bool>; DEEPEST],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Row(usize),
    /// The last line of a fold, and which repeat is above it, from 0.
    Tally(Run, usize),
}

impl Run {
    pub fn rows(self) -> Range<usize> {
        self.start..self.start + self.period * self.count
    }

    /// Adds its lines: the repeat that has the row `focus`, or else the first.
    fn fold(self, keys: &[u64], focus: usize, depth: usize, items: &mut Vec<Item>) {
        if self.count == 1 || depth == DEEPEST {
            return items.extend(self.rows().map(Item::row));
        }
        let repeat =
            if self.rows().contains(&focus) { (focus - self.start) / self.period } else { 0 };
        let (start, first) = (self.start + repeat * self.period, items.len());
        for run in runs(keys, start..start + self.period) {
            run.fold(keys, focus, depth + 1, items);
        }
        items.push(Item { content: Content::Tally(self, repeat), folds: [None; DEEPEST] });
        for (place, item) in items[first..].iter_mut().enumerate() {
            item.folds[depth] = Some(place == 0);
        }
    }
}

impl Item {
    fn row(row: usize) -> Self {
        Self { content: Content::Row(row), folds: [None; DEEPEST] }
    }
}

/// Divides `rows` into runs, each of which hides as many rows as it can. Equal `keys` are alike.
pub fn runs(keys: &[u64], rows: Range<usize>) -> Vec<Run> {
    let (mut runs, mut start) = (Vec::new(), rows.start);
    let hidden = |run: &Run| run.period * (run.count - 1);
    while start < rows.end {
        let rest = &keys[start..rows.end];
        let mut best = Run { start, period: 1, count: 1 };
        for period in 1..=LONGEST.min(rest.len() / LEAST) {
            let alike = rest.iter().zip(&rest[period..]).take_while(|(a, b)| a == b).count();
            let run = Run { start, period, count: 1 + alike / period };
            if run.count >= LEAST && hidden(&run) >= LEAST.max(hidden(&best) + 1) {
                best = run;
            }
        }
        start = runs.push_mut(best).rows().end;
    }
    runs
}

/// At least `reach` lines each side of the row `focus`, as far as there are so many.
pub fn items(
    keys: &[u64],
    runs: &[Run],
    is_unfolded: impl Fn(Run) -> bool,
    focus: usize,
    reach: usize,
) -> Vec<Item> {
    let middle = runs.partition_point(|run| run.rows().end <= focus);
    let mut items = Vec::new();
    for &run in &runs[middle.saturating_sub(reach)..runs.len().min(middle + reach + 1)] {
        if run.count > 1 && is_unfolded(run) {
            let Range { start, end } = run.rows();
            let nearest = focus.clamp(start, end - 1);
            let near = nearest.saturating_sub(reach).max(start)..end.min(nearest + reach + 1);
            items.extend(near.map(Item::row));
        } else {
            run.fold(keys, focus, 0, &mut items);
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With each letter a row, and the one at `focus` in capitals.
    fn folded(text: &str, focus: usize, is_unfolded: bool) -> String {
        let keys = Vec::from_iter(text.bytes().map(u64::from));
        let runs = runs(&keys, 0..keys.len());
        assert!(runs.iter().flat_map(|run| run.rows()).eq(0..keys.len()), "{runs:?}");
        let line = |item: Item| {
            let opened = "(".repeat(item.folds.iter().filter(|it| **it == Some(true)).count());
            match item.content {
                Content::Row(row) if row == focus => opened + &text[row..=row].to_uppercase(),
                Content::Row(row) => opened + &text[row..=row],
                Content::Tally(run, repeat) => format!(" {}/{})", repeat + 1, run.count),
            }
        };
        items(&keys, &runs, |_| is_unfolded, focus, 4).into_iter().map(line).collect()
    }

    #[test]
    fn a_pattern_folds_to_the_repeat_that_has_the_focus() {
        assert_eq!(folded("xaaaaay", 0, false), "X(a 1/5)y");
        assert_eq!(folded(&"abc".repeat(120), 7, false), "(aBc 3/120)");
        assert_eq!(folded(&"aaaab".repeat(3), 7, false), "((A 3/4)b 2/3)");
    }

    #[test]
    fn what_breaks_a_pattern_is_never_hidden() {
        assert_eq!(folded("abababXabababa", 0, false), "(Ab 1/3)X(ab 1/3)a");
        assert_eq!(folded("aaabab", 2, false), "aaAbab");
    }

    #[test]
    fn an_unfolded_run_gives_only_the_rows_in_reach() {
        assert_eq!(folded(&"ab".repeat(1000), 1001, true), "babaBabab");
    }
}
