//! The line on which the user writes a message, a search or a command, or types at the console.

pub mod command;
mod history;
pub mod inject;
mod language;
mod search;
pub mod travel;

use std::ops::Range;

use crossterm::event::{Event, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use crate::moment::Moment;
pub(crate) use history::History;
pub(crate) use language::{Candidate, Meaning, Menu, Problem, Purpose};

pub(crate) struct Prompt {
    pub purpose: Purpose,
    pub input: Input,
    /// What is wrong with the text.
    pub problem: Option<Problem>,
    /// Whether Enter was pressed on it.
    pub is_refused: bool,
    /// What to know about the text that it began with.
    pub caveat: Option<String>,
    /// What can stand at the cursor.
    pub menu: Menu,
    /// The candidate that Tab has put in the text.
    pub chosen: Option<usize>,
    /// How far back in the history the text is from, and what had been typed before that.
    recalled: Option<(usize, String)>,
    /// The names to complete from, where the moment does not tell them.
    names: Vec<String>,
}

impl Prompt {
    pub fn new(purpose: Purpose, start: &str, moment: &Moment) -> Self {
        let mut prompt = Self {
            purpose,
            input: Input::new(start.into()),
            problem: None,
            is_refused: false,
            caveat: None,
            menu: Menu::default(),
            chosen: None,
            recalled: None,
            names: Vec::new(),
        };
        prompt.review(moment);
        prompt
    }

    pub fn among(mut self, names: Vec<String>, moment: &Moment) -> Self {
        self.names = names;
        self.review(moment);
        self
    }

    pub fn edit(&mut self, key: KeyEvent, moment: &Moment) {
        if self.input.handle_event(&Event::Key(key)).is_some() {
            self.review(moment);
        }
    }

    pub fn insert(&mut self, text: &str, moment: &Moment) {
        self.replace(self.cursor()..self.cursor(), text);
        self.review(moment);
    }

    /// Puts in the candidate `places` after the last that was tried. An only one is taken for good.
    pub fn complete(&mut self, places: isize, moment: &Moment) {
        let count = self.menu.candidates.len() as isize;
        if count == 0 {
            return;
        }
        let next = self.chosen.map_or(places.min(0), |at| at as isize + places);
        let next = next.rem_euclid(count) as usize;
        let text = self.menu.candidates[next].insert.clone();
        self.replace(self.menu.span.clone(), &text);
        self.menu.span.end = self.cursor();
        (self.chosen, self.problem, self.is_refused) = (Some(next), None, false);
        if count == 1 {
            self.review(moment);
        }
    }

    /// Goes `places` further back in the history.
    pub fn recall(&mut self, places: isize, history: &History, moment: &Moment) {
        let (age, draft) = self.recalled.take().unwrap_or_else(|| (0, self.input.value().into()));
        let earlier: Vec<_> = history.newest_first(self.purpose).collect();
        let age = age.saturating_add_signed(places).min(earlier.len());
        self.input = Input::new(age.checked_sub(1).map_or(&*draft, |at| earlier[at]).into());
        self.recalled = (age != 0).then_some((age, draft));
        self.caveat.take_if(|_| age != 0);
        self.review(moment);
    }

    /// What the text means, or `None` with `problem` saying why it means nothing.
    pub fn submit(&mut self, moment: &Moment) -> Option<Meaning> {
        let problem = match self.purpose.read(self.input.value(), moment) {
            Ok(meaning) => return Some(meaning),
            Err(problem) => problem,
        };
        if let Some(span) = &problem.span {
            self.replace(span.end..span.end, "");
            self.review(moment);
        }
        (self.problem, self.is_refused) = (Some(problem), true);
        None
    }

    /// In bytes.
    pub fn cursor(&self) -> usize {
        self.input.value().chars().take(self.input.cursor()).map(char::len_utf8).sum()
    }

    /// Leaves the cursor after `text`.
    fn replace(&mut self, span: Range<usize>, text: &str) {
        let value = self.input.value();
        let [start, end] = [span.start, span.end].map(|at| value.floor_char_boundary(at));
        let before = format!("{}{text}", &value[..start]);
        let cursor = before.chars().count();
        self.input = Input::new(before + &value[end..]).with_cursor(cursor);
    }

    /// Finds the candidates, and any mistake that more typing at the end would not put right.
    fn review(&mut self, moment: &Moment) {
        let text = self.input.value();
        self.menu = match self.purpose {
            Purpose::Rows => Menu::of(text, 0, self.names.iter().map(|it| Candidate::new(it, ""))),
            purpose => purpose.complete(text, self.cursor(), &self.names, moment),
        };
        let typed = text.get(self.menu.span.clone());
        if matches!(&self.menu.candidates[..], [only] if Some(&*only.insert) == typed) {
            self.menu.candidates.clear();
        }
        let is_behind = |span: &Range<usize>| !span.is_empty() && span.end < text.len();
        let problem = self.purpose.read(text, moment).err();
        self.problem = problem.filter(|problem| problem.span.as_ref().is_some_and(is_behind));
        (self.chosen, self.is_refused) = (None, false);
    }
}
