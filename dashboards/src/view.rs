//! The list of views. The tabs, the picker, the help and the tests all follow it.

use ratatui::layout::Rect;

use crate::keymap::{Binding, key};
use crate::tile::Tile;
use crate::{Action, Dashboard, flow, layout, list_layout, part_layout};

macro_rules! views {
    ($($view:ident: $key:literal, $group:ident, $about:literal => $page:expr,)*) => {
        /// One screenful of panels.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum View {
            $(#[doc = $about] $view,)*
        }

        impl View {
            /// All of them, in the order of their tabs.
            pub const ALL: [Self; [$($key),*].len()] = [$(Self::$view),*];

            /// The key that goes to each.
            pub(crate) const BINDINGS: &[Binding] = &[$(Binding::new(
                concat!(stringify!($view), ": ", $about),
                &[key(concat!("show-", stringify!($view)), concat!($key), Action::Show(Self::$view))],
            ),)*];

            const ENTRIES: &[Entry] = &[$(Entry {
                title: stringify!($view),
                key: $key,
                group: Group::$group,
                about: $about,
                page: $page,
            },)*];
        }
    };
}

// The views of a group stand together.
views! {
    Overview: '1', Flow, "Cores, channels, pools and events at once" => Page::new(layout::overview),
    Timeline: 'T', Flow, "What each core did, and when" => crate::timeline::PAGE,
    Sequence: 'S', Flow, "An arrow for each message, with repeats folded" => flow::sequence::PAGE,
    Topology: 'M', Flow, "Cores and channels as a graph, worst first" => flow::topology::PAGE,
    Latency: 'L', Flow, "Histograms, percentiles and the worst messages" => flow::latency::PAGE,

    Events: '7', Messages, "The log, with each event's payload" => Page::new(layout::events),
    Story: 'Y', Messages, "Every step of one message, and its causes" => flow::story::PAGE,
    Channels: '3', Messages, "Each channel's ends, rate and latency" => Page::new(layout::channels),
    Queues: '4', Messages, "What waits in each channel" => Page::new(layout::queues),
    Descriptors: '5', Messages, "Who holds each buffer of each pool" => Page::new(layout::descriptors),

    Cores: '2', Cores, "Each core's state, load and stack" => Page::new(layout::cores),
    Tasks: '8', Cores, "Time, task queues, atomic sections, variables" => Page::new(list_layout::of),
    Calls: '9', Cores, "Remote calls, active messages and ports" => Page::new(list_layout::of),
    System: '0', Cores, "Start-up, clocks, resources and names" => Page::new(list_layout::of),
    Images: 'm', Cores, "Each image's flash, RAM and symbols" => Page::new(part_layout::images),

    Console: 'c', Bugs, "What the firmware prints, logs and reads" => Page::new(layout::console),
    Debug: 'd', Bugs, "Halts, breakpoints, watches and memory" => Page::new(part_layout::debug),
    Traps: '6', Bugs, "Faults and panics, and what led to them" => Page::new(layout::traps),
    Rules: 'u', Bugs, "How each rule stands" => Page::new(layout::rules),
    Findings: 'F', Bugs, "What is wrong, its evidence and a fix" => Page::new(layout::findings),
}

/// Views whose tabs fold into one word when there is no room for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Flow,
    Messages,
    Cores,
    Bugs,
}

struct Entry {
    title: &'static str,
    key: char,
    group: Group,
    about: &'static str,
    page: Page,
}

/// What a view is made of.
pub(crate) struct Page {
    /// Its panels, for a body of this size.
    pub tiles: fn(&Dashboard, Rect) -> Tile,
    /// Its own keys, which come before the common ones.
    pub keys: &'static [Binding],
    /// Is offered each action first, and says whether it took it.
    pub update: fn(&mut Dashboard, Action) -> bool,
}

impl Page {
    pub const fn new(tiles: fn(&Dashboard, Rect) -> Tile) -> Self {
        Self { tiles, keys: &[], update: |_, _| false }
    }

    pub const fn keys(self, keys: &'static [Binding]) -> Self {
        Self { keys, ..self }
    }

    pub const fn update(self, update: fn(&mut Dashboard, Action) -> bool) -> Self {
        Self { update, ..self }
    }
}

impl View {
    /// The name on its tab.
    pub fn title(self) -> &'static str {
        self.entry().title
    }

    /// The key that goes to it, unless that is rebound.
    pub const fn key(self) -> char {
        self.entry().key
    }

    pub(crate) fn group(self) -> Group {
        self.entry().group
    }

    pub(crate) fn about(self) -> &'static str {
        self.entry().about
    }

    pub(crate) fn page(self) -> &'static Page {
        &self.entry().page
    }

    /// The view `tabs` to the right, or to the left if negative, going round at the ends.
    pub(crate) fn along(self, tabs: isize) -> Self {
        Self::ALL[(self as isize + tabs).rem_euclid(Self::ALL.len() as isize) as usize]
    }

    const fn entry(self) -> &'static Entry {
        &Self::ENTRIES[self as usize]
    }
}
