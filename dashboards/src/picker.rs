//! Choosing a view or a dashboard by typing some of its name.

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use crate::layout_file::OVERVIEW;
use crate::{Dashboard, Step, View};

pub(crate) struct Picker {
    pub has_views: bool,
    pub input: Input,
    /// Among the entries that match.
    pub row: usize,
}

/// Somewhere to go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    View(View),
    Layout(usize),
}

impl Dashboard {
    pub(crate) fn open_picker(&mut self, has_views: bool) {
        let mut picker = Picker { has_views, input: Input::default(), row: 0 };
        let here =
            self.tab().filter(|_| has_views).map_or(Place::Layout(self.frame.layout), Place::View);
        picker.row = self.offered(&picker).iter().position(|&it| it == here).unwrap_or(0);
        self.picker = Some(picker);
    }

    /// Its name, and what it is for.
    pub(crate) fn describe(&self, place: Place) -> (&str, &str) {
        match place {
            Place::View(view) => (view.title(), view.about()),
            Place::Layout(place) => {
                let layout = &self.preferences.layouts[place];
                (layout.name(), &layout.about)
            }
        }
    }

    /// The places that match what is typed, best first.
    pub(crate) fn offered(&self, picker: &Picker) -> Vec<Place> {
        let views = View::ALL.into_iter().filter(|_| picker.has_views).map(Place::View);
        let layouts =
            (0..self.preferences.layouts.len()).filter(|&it| !picker.has_views || it != OVERVIEW);
        let typed = picker.input.value().trim().to_lowercase();
        let ranked = views.chain(layouts.map(Place::Layout)).filter_map(|place| {
            let (name, about) = self.describe(place);
            Some((rank(&typed, &name.to_lowercase(), &about.to_lowercase())?, place))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, place)| place).collect()
    }

    pub(crate) fn pick_key(&mut self, key: KeyEvent) {
        let Some(mut picker) = self.picker.take() else { return };
        let offered = self.offered(&picker);
        let step = match key.code {
            KeyCode::Esc => return,
            KeyCode::Enter if let Some(&place) = offered.get(picker.row) => {
                return self.visit(place);
            }
            KeyCode::Up | KeyCode::BackTab => Step::Up,
            KeyCode::Down | KeyCode::Tab => Step::Down,
            KeyCode::PageUp => Step::PageUp,
            KeyCode::PageDown => Step::PageDown,
            _ if picker.input.handle_event(&Event::Key(key)).is_some_and(|it| it.value) => {
                Step::First
            }
            _ => Step::To(picker.row),
        };
        picker.row = step.from(picker.row, offered.len());
        self.picker = Some(picker);
    }

    pub(crate) fn visit(&mut self, place: Place) {
        (self.picker, self.help) = (None, None);
        match place {
            Place::View(view) => self.show(view),
            Place::Layout(place) => self.open_layout(place),
        }
    }
}

/// How well `typed` matches, the lower the better: the start of the name, a part of it, its
/// letters in order, a part of what it is about, or a misspelling.
fn rank(typed: &str, name: &str, about: &str) -> Option<usize> {
    let mut letters = name.chars();
    let is_scattered = typed.chars().all(|wanted| letters.any(|letter| letter == wanted));
    let is_near = ipcscope_values::closest(typed, [name]).is_some();
    [name.starts_with(typed), name.contains(typed), is_scattered, about.contains(typed), is_near]
        .iter()
        .position(|&matches| matches)
}
