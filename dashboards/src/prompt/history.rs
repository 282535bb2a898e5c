//! What has been entered at the prompt.

use super::Purpose;

const KEPT: usize = 200;

#[derive(Default)]
pub(crate) struct History(Vec<(Purpose, String)>);

impl History {
    pub fn add(&mut self, purpose: Purpose, text: &str) {
        self.0.retain(|old| (old.0, &*old.1) != (purpose, text));
        self.0.extend((!text.trim().is_empty()).then(|| (purpose, text.to_owned())));
        self.0.drain(..self.0.len().saturating_sub(KEPT));
    }

    pub fn newest_first(&self, purpose: Purpose) -> impl Iterator<Item = &str> {
        self.0.iter().rev().filter(move |(of, _)| *of == purpose).map(|(_, text)| &**text)
    }
}
