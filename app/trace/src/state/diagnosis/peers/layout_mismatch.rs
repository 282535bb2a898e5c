//! `layout-mismatch`: two images disagree on a channel's type or geometry.

use std::collections::{BTreeMap, HashSet};

use ipcscope_model::types::Type;
use ipcscope_model::{ChannelId, ContextId, SourceId, Tables};
use ipcscope_wire::vocabulary::{Class, Namespace};
use serde::{Deserialize, Serialize};

use super::difference::first_difference;
use super::{Attempt, subject};
use crate::state::diagnosis::FindingKind::LayoutMismatch;
use crate::state::diagnosis::{Clue, Topic, Wording};
use crate::state::{State, Subject};

const FIX: &str = "declare it in one place, build both images from that, and load them together";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Layouts {
    /// What each image says of the channels that several declare, by key, instance and core.
    declared: BTreeMap<(u32, u32, usize), Declaration>,
    /// The channels and pairs of cores whose present ideas have been compared.
    compared: HashSet<(ChannelId, usize, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Declaration {
    capacity: u32,
    item_size: u32,
    anchor: u32,
    source: Option<SourceId>,
}

/// One core's idea of a channel.
struct View {
    core: usize,
    source: Option<SourceId>,
    ty: Option<Type>,
}

impl State {
    pub(super) fn note_declarations(&mut self, core: usize, tables: &Tables) {
        let mut own = BTreeMap::new();
        // A declared instance names no core.
        let shared = tables.objects.iter().filter(|it| it.instance >> 31 == 0 && it.deleted == 0);
        for it in shared.filter(|it| it.class == Class::Channel as u8) {
            let (capacity, item_size, source) =
                (it.capacity, it.item_size, self.source_at(tables, it.site));
            let declaration = Declaration { capacity, item_size, anchor: it.type_anchor, source };
            own.insert((it.key, it.instance, core), declaration);
        }
        let Layouts { declared, compared } = &mut self.diagnosis.peers.layouts;
        if BTreeMap::from_iter(declared.extract_if(.., |key, _| key.2 == core)) != own {
            compared.clear();
        }
        declared.extend(own);
    }

    /// Compares what the images declare of each channel, and the type that the user named in each.
    pub(super) fn review_declarations(&mut self) {
        if self.diagnosis.peers.layouts.declared.is_empty() && !self.typing.is_any_given() {
            return;
        }
        for id in ChannelId::all().take(self.channels.len()) {
            let channel = &self.channels[id.index()];
            let Layouts { declared, compared } = &mut self.diagnosis.peers.layouts;
            let (key, instance) = (channel.key, channel.instance);
            let mut declarations = declared.range((key, instance, 0)..(key, instance, usize::MAX));
            // Most channels have nothing to compare, and this runs for each at every review.
            if declarations.next().is_none() && !self.typing.is_given(&channel.name) {
                continue;
            }
            let declared = |core| declared.get(&(key, instance, core)).copied();
            let is_user = |&core: &usize| {
                declared(core).is_some()
                    || channel.readers.contains(core)
                    || channel.writers.contains(core)
            };
            let mut users = (0..self.cores.len()).filter(is_user);
            let Some(first) = users.next() else { continue };
            let Some(other) = users.find(|&core| compared.insert((id, first, core))) else {
                continue;
            };
            let [one, two] = [first, other].map(declared);
            let views = [(first, one), (other, two)].map(|(core, declared)| {
                let anchored = declared.and_then(|it| self.typing.of_anchor(core, it.anchor)?.ok());
                let ty = anchored.or_else(|| self.typing.given(&channel.name, core).cloned());
                View { core, source: declared.and_then(|it| it.source), ty }
            });
            // Each end of a library's link reports the geometry that it has worked out itself.
            let is_stated = self.properties_of(id).is_none();
            let geometry = || {
                let (one, two) = one.zip(two).filter(|_| is_stated)?;
                let differ = |one: u32, two: u32| one != two && one != 0 && two != 0;
                (differ(one.capacity, two.capacity) || differ(one.item_size, two.item_size)).then(
                    || {
                        [one, two].map(|it| {
                            format!("room for {} messages of {} bytes", it.capacity, it.item_size)
                        })
                    },
                )
            };
            if let Some(difference) = difference(&views).or_else(geometry) {
                let (topic, wording) = self.word_mismatch(id, &views, difference, self.now_ns);
                self.affirm(topic, wording);
            }
        }
    }

    /// The runtime has let a typed find pass, but it knows only a type's name and size.
    pub(super) fn compare_with_reader(&mut self, attempt: &mut Attempt) {
        let is_it = |id: &ChannelId| self.channels[id.index()].is_current(attempt.detail);
        if attempt.anchor != 0
            && let Some(id) = self.namesake(&attempt.name).filter(is_it)
        {
            let verdict = self.compare_types(id, attempt);
            attempt.anchor = 0;
            verdict.into_iter().for_each(|(topic, wording)| self.affirm(topic, wording));
        }
    }

    fn compare_types(&self, id: ChannelId, attempt: &Attempt) -> Option<(Topic, Wording)> {
        let channel = &self.channels[id.index()];
        let read = self.channel_type(id).filter(|_| !self.typing.is_given(&channel.name)).cloned();
        let written = self.typing.of_anchor(attempt.core, attempt.anchor).and_then(Result::ok);
        let views = [
            View { core: channel.creator?, source: channel.source, ty: read },
            View { core: attempt.core, source: attempt.source, ty: written },
        ];
        Some(self.word_mismatch(id, &views, difference(&views)?, attempt.time_ns))
    }

    pub(super) fn judge_refusal(&self, attempt: &Attempt) -> Option<(Topic, Wording)> {
        let (name, core) = (&attempt.name, self.core_label(attempt.core));
        let id = self.namesake(name).filter(|_| attempt.among == Namespace::Channels);
        if let Some(verdict) = id.and_then(|id| self.compare_types(id, attempt)) {
            return Some(verdict);
        }
        let deed = match attempt.among {
            // A join may be tried until the first image is ready, and its success leaves no note.
            Namespace::Shared if !attempt.is_fatal => return None,
            Namespace::Shared => {
                "could not join the runtime, which has other sizes in its `Shared`, \
                                  another version, or has not been set up"
                    .into()
            }
            _ => {
                let wanted =
                    self.typing.of_anchor(attempt.core, attempt.anchor).and_then(Result::ok);
                let wanted =
                    wanted.map(|ty| format!(" as a channel of `{ty}`")).unwrap_or_default();
                let actual = id.map_or("another type".into(), |id| {
                    let ty = self.channel_type(id).map_or("bytes".into(), |ty| format!("`{ty}`"));
                    format!("a {} of {ty}", self.channels[id.index()].kind_name())
                });
                format!("was refused `{name}`{wanted}, since it was made as {actual}")
            }
        };
        let message = format!("{core} {deed}");
        let made = id.and_then(|id| self.making(id, attempt.time_ns));
        let evidence = made.into_iter().chain([attempt.clue(deed)]).collect();
        let topic = LayoutMismatch.on(attempt.core).about(subject(id)).at(attempt.source);
        Some((topic, Wording { fix: FIX.into(), evidence, ..message.into() }))
    }

    /// A call came back from a handler that has its name, and other types.
    pub(super) fn note_other_types(
        &mut self,
        id: ContextId,
        core: usize,
        source: Option<SourceId>,
    ) {
        self.raise(LayoutMismatch.on(core).about(Subject::Context(id)).at(source), |state| {
            let name = &state.contexts[id.index()].name;
            let deed = format!("called `{name}` with other types than its handler has");
            let message = format!("{} {deed}", state.core_label(core));
            let evidence = vec![Clue { source, ..Clue::of_core(state.now_ns as i64, core, deed) }];
            Wording { fix: FIX.into(), evidence, ..message.into() }
        });
    }

    fn word_mismatch(
        &self,
        id: ChannelId,
        views: &[View; 2],
        has: [String; 2],
        time_ns: u64,
    ) -> (Topic, Wording) {
        let name = &self.channels[id.index()].name;
        let [one, other] =
            [0, 1].map(|it| format!("{} has {}", self.core_label(views[it].core), has[it]));
        let clue = |(view, has): (&View, &String)| {
            let text = format!("takes `{name}` to have {has}");
            Clue { source: view.source, ..Clue::of_core(time_ns as i64, view.core, text) }
        };
        let wording = Wording {
            message: format!("the ends of `{name}` disagree on its layout: {one}, and {other}"),
            fix: FIX.into(),
            evidence: views.iter().zip(&has).map(clue).collect(),
            ..Wording::default()
        };
        (LayoutMismatch.on(views[1].core).about(Subject::Channel(id)).at(views[1].source), wording)
    }
}

fn difference([one, other]: &[View; 2]) -> Option<[String; 2]> {
    first_difference([one.ty.as_ref()?, other.ty.as_ref()?])
}
