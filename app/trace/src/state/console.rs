//! The firmware's console and its logs, as lines of text.

use std::collections::VecDeque;
use std::sync::Arc;

use ipcscope_model::log::{self, Line};
use ipcscope_model::printable;
use serde::{Deserialize, Serialize};

const KEPT_LINES: usize = 2000;
const KEPT_FILE_REQUESTS: usize = 200;
const MISSING: &str = "[text may be missing here]";

/// Where a line of the console is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Voice {
    /// The firmware read it.
    Input,
    /// It printed it.
    Output,
    /// It printed it as a complaint.
    Errors,
    /// It is ipcscope's own remark.
    Remark,
}

/// One line, without its ending.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConsoleLine {
    /// When it began.
    pub time_ns: u64,
    /// The index of the core that printed or read it.
    pub core: usize,
    /// Where it is from.
    pub voice: Voice,
    /// Safe to print.
    #[serde(with = "crate::stored")]
    pub text: Arc<str>,
}

/// The newest lines that the firmware has printed and read, and its other file requests.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Console {
    lines: VecDeque<ConsoleLine>,
    count: u64,
    drafts: Vec<Draft>,
    file_requests: VecDeque<ConsoleLine>,
    #[serde(with = "crate::stored")]
    logs: VecDeque<(u64, usize, Arc<Line>)>,
    log_count: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Draft {
    time_ns: u64,
    core: usize,
    voice: Voice,
    text: log::Draft,
}

impl Draft {
    fn line(&self) -> ConsoleLine {
        let Self { time_ns, core, voice, .. } = *self;
        ConsoleLine { time_ns, core, voice, text: printable(&self.text.text()).into() }
    }
}

impl Console {
    /// How many lines have been completed, those that are no longer kept included.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The lines that were completed after the first `count`, as far as they are kept.
    pub fn since(&self, count: u64) -> impl Iterator<Item = &ConsoleLine> {
        let new = self.count.saturating_sub(count).min(self.lines.len() as u64) as usize;
        self.lines.range(self.lines.len() - new..)
    }

    /// The lines that have begun and not yet ended, such as a prompt.
    pub fn unfinished(&self) -> impl Iterator<Item = ConsoleLine> {
        self.drafts.iter().map(Draft::line)
    }

    /// The kept lines, and then the unfinished ones.
    pub fn lines(&self) -> impl Iterator<Item = ConsoleLine> {
        self.lines.iter().cloned().chain(self.unfinished())
    }

    /// The newest requests about other files, each with its result.
    pub fn file_requests(&self) -> &VecDeque<ConsoleLine> {
        &self.file_requests
    }

    /// How many lines the firmware has logged, those that are no longer kept included.
    pub fn log_count(&self) -> u64 {
        self.log_count
    }

    /// The lines that were logged after the first `count`, as far as they are kept, each with its
    /// time and the index of the first core that runs its image.
    pub fn logs_since(&self, count: u64) -> impl DoubleEndedIterator<Item = (u64, usize, &Line)> {
        let new = self.log_count.saturating_sub(count).min(self.logs.len() as u64) as usize;
        let logs = self.logs.range(self.logs.len() - new..);
        logs.map(|(time_ns, core, line)| (*time_ns, *core, &**line))
    }

    /// Right after a `log` event, all that is known of its line.
    pub fn latest_log(&self) -> Option<&Line> {
        self.logs.back().map(|(.., line)| &**line)
    }

    pub(crate) fn log(&mut self, time_ns: u64, core: usize, line: Line) {
        if self.logs.len() == KEPT_LINES {
            self.logs.pop_front();
        }
        self.logs.push_back((time_ns, core, Arc::new(line)));
        self.log_count += 1;
    }

    pub(crate) fn write(&mut self, time_ns: u64, core: usize, voice: Voice, bytes: &[u8]) {
        if voice == Voice::Input && !bytes.is_empty() {
            // A prompt comes before what was typed at it.
            self.finish(|draft| draft.core == core && draft.voice != voice);
        }
        let is_it = |draft: &Draft| (draft.core, draft.voice) == (core, voice);
        for &byte in bytes {
            self.finish(|draft| is_it(draft) && draft.text.is_full(byte));
            let place = self.drafts.iter().position(is_it).unwrap_or_else(|| {
                self.drafts.push(Draft { time_ns, core, voice, text: log::Draft::default() });
                self.drafts.len() - 1
            });
            match byte {
                b'\n' => self.finish(is_it),
                _ => self.drafts[place].text.0.push(byte),
            }
        }
    }

    /// Marks where some of a core's text may be missing.
    pub(crate) fn miss(&mut self, time_ns: u64, core: usize) {
        self.finish_lines_of(core);
        if self.lines.back().is_none_or(|last| (last.core, last.voice) != (core, Voice::Remark)) {
            self.push(ConsoleLine { time_ns, core, voice: Voice::Remark, text: MISSING.into() });
        }
    }

    pub(crate) fn finish_lines_of(&mut self, core: usize) {
        self.finish(|draft| draft.core == core);
    }

    pub(crate) fn list_file_request(&mut self, time_ns: u64, core: usize, text: &str) {
        if self.file_requests.len() == KEPT_FILE_REQUESTS {
            self.file_requests.pop_front();
        }
        let text = printable(text).into();
        self.file_requests.push_back(ConsoleLine { time_ns, core, voice: Voice::Remark, text });
    }

    fn finish(&mut self, is_done: impl Fn(&Draft) -> bool) {
        while let Some(place) = self.drafts.iter().position(&is_done) {
            let line = self.drafts.remove(place).line();
            self.push(line);
        }
    }

    fn push(&mut self, line: ConsoleLine) {
        if self.lines.len() == KEPT_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(line);
        self.count += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_breaks_between_characters_and_old_lines_go() {
        let mut console = Console::default();
        console.write(0, 0, Voice::Output, "音".repeat(400).as_bytes());
        let lengths: Vec<_> = console.lines().map(|line| line.text.matches('音').count()).collect();
        assert_eq!(lengths, [342, 58]);

        console.write(0, 0, Voice::Output, &b"x\n".repeat(3000));
        assert_eq!((console.count(), console.since(0).count()), (3001, KEPT_LINES));
        assert_eq!([2999, 3001, 9999].map(|count| console.since(count).count()), [2, 0, 0]);
    }
}
