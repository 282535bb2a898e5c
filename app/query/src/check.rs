//! Finds the names and fields in a filter that nothing in the trace has.

use ipcscope_model::ChannelId;
use ipcscope_trace::State;
use ipcscope_values::closest;

use crate::error::{Error, suggestion};
use crate::field::{Field, has_body};
use crate::filter::Filter;
use crate::kinds::Kinds;
use crate::measure::{Measure, MeasureTest};
use crate::name::{NameTest, Named, Pattern};
use crate::node::Node;
use crate::number::Number;
use crate::payload::{PayloadTest, call_types};
use crate::syntax::Operator;
use crate::token::quote;
use crate::truth::Truth;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ripeness {
    /// All that is missing from the trace so far.
    SoFar,
    /// Only what can never appear.
    Certain,
}

pub fn check(root: &Node, state: &State, ripeness: Ripeness) -> Result<(), Error> {
    let is_ripe = ripeness == Ripeness::SoFar;
    let knows_cores = (0..state.cores.len()).all(|core| Named::Core.is_described(state, core));
    let (leaves, mut knows_channels) = (root.leaves(), true);
    for leaf in &leaves {
        match leaf {
            Node::Name(test) if is_ripe || test.named == Named::Core && knows_cores => {
                check_name(test, state)?
            }
            Node::Name(test) if test.named == Named::Channel => {
                knows_channels &= check_name(test, state).is_ok()
            }
            Node::Measure(test) if is_ripe || knows_cores => check_core_id(test, state)?,
            _ => {}
        }
    }
    for leaf in leaves {
        let Node::Payload(test) = leaf else { continue };
        let matters_on = |channel| matters(root, test, state, channel);
        if is_ripe || knows_channels && !matters_on(None) {
            let ids = ChannelId::all().take(state.channels.len());
            let ids = ids.filter(|&id| matters_on(Some(id)));
            let calls = matters_on(None).then(|| call_types(state)).into_iter().flatten();
            let subjects = ids.map(|id| state.channel_type(id).ok_or(id)).chain(calls.map(Ok));
            test.check(state, subjects, is_ripe)?;
        }
    }
    Ok(())
}

fn check_name(test: &NameTest, state: &State) -> Result<(), Error> {
    let names = test.named.names(state);
    if names.iter().any(|name| test.fits(name)) {
        return Ok(());
    }
    let noun = match test.named {
        Named::Source => return check_source(test, state),
        Named::Context => "task, handler, mark or variable",
        named => Field::Named(named).name(),
    };
    let (message, help) = match &test.pattern {
        Pattern::Exact(name) if name.contains(['*', '?']) => {
            (format!("no {noun} is called `{name}`"), "for a glob, write `~`".into())
        }
        Pattern::Exact(name) => (format!("no {noun} is called `{name}`"), suggestion(name, &names)),
        Pattern::Glob(glob) => {
            let glob = glob.pattern();
            let help = match names.iter().any(|name| name.contains(&glob)) {
                true => {
                    format!("a glob covers the whole name; write {}", quote(&format!("*{glob}*")))
                }
                false => suggestion(&glob, &names),
            };
            (format!("no {noun} matches `{glob}`"), help)
        }
    };
    Err(Error::new(&test.span, message, help))
}

/// A queue that carries virtual channels has no messages of its own, so no rule could catch one.
pub fn check_carriers(filter: &Filter, state: &State) -> Result<(), Error> {
    let leaves = filter.root.leaves().into_iter();
    for leaf in leaves.filter(|_| filter.possible.meets(Kinds::matching(has_body))) {
        let Node::Name(test @ NameTest { named: Named::Channel, .. }) = leaf else { continue };
        let carried = |index: usize| {
            let riders =
                state.channels.iter().filter(|it| it.carrier == Some(ChannelId::at(index)));
            riders.map(|rider| quote(&rider.name)).next()
        };
        let named = state.channels.iter().enumerate().filter(|(_, it)| test.fits(&it.name));
        let riders: Option<Vec<_>> = named.map(|(index, _)| carried(index)).collect();
        if let Some([rider, ..]) = riders.as_deref() {
            let help =
                format!("its messages are theirs, so name those, as in `channel == {rider}`");
            return Err(Error::new(&test.span, "this only carries other channels", help));
        }
    }
    Ok(())
}

/// A trace has only the lines that caused events, so nothing but a near miss is a mistake.
fn check_source(test: &NameTest, state: &State) -> Result<(), Error> {
    fn file_name(path: &str) -> &str {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        name.split(':').next().unwrap_or(name)
    }
    let Pattern::Exact(written) = &test.pattern else { return Ok(()) };
    let stem = |path| file_name(path).split('.').next().unwrap_or_default();
    let (written, files) = (written.as_str(), state.sources.iter().map(|place| &*place.file));
    match closest(stem(written), files.clone().map(stem)) {
        Some(near) if files.clone().all(|file| file_name(file) != file_name(written)) => {
            let near = files.map(file_name).find(|&file| stem(file) == near).unwrap_or(near);
            let message = format!("no event comes from `{}`", file_name(written));
            Err(Error::new(&test.span, message, format!("did you mean `{near}`?")))
        }
        _ => Ok(()),
    }
}

fn check_core_id(test: &MeasureTest, state: &State) -> Result<(), Error> {
    match (test.measure, test.operator, test.limit) {
        (Measure::CoreId, Operator::Equal | Operator::Unequal, Number::Integer(id))
            if state.cores.iter().all(|core| i128::from(core.id) != id) =>
        {
            let cores = Vec::from_iter((0..state.cores.len()).map(|core| state.core_label(core)));
            let help = format!("the trace has {}", cores.join(", "));
            Err(Error::new(&test.span, format!("there is no core {id}"), help))
        }
        _ => Ok(()),
    }
}

/// Whether `test` can change what `node` says of an event on `channel`. `None` is any channel that
/// the filter does not name.
fn matters(node: &Node, test: &PayloadTest, state: &State, channel: Option<ChannelId>) -> bool {
    match node {
        Node::Payload(other) => std::ptr::eq(test, &**other),
        _ => {
            node.parts().iter().any(|part| matters(part, test, state, channel))
                && on_channel(node, state, channel) == Truth::Unknown
        }
    }
}

/// What `node` says of an event of which only the channel is known.
pub fn on_channel(node: &Node, state: &State, channel: Option<ChannelId>) -> Truth {
    let parts = node.parts().iter().map(|part| on_channel(part, state, channel));
    match node {
        Node::All(_) => Truth::all(parts),
        Node::Any(_) => Truth::any(parts),
        Node::Not(_) => !Truth::all(parts),
        Node::Name(test) if test.named == Named::Channel => match (channel, &test.pattern) {
            (Some(id), _) => test.answer(state, id.index()),
            (None, Pattern::Exact(_)) => test.is_negative.into(),
            (None, Pattern::Glob(_)) => Truth::Unknown,
        },
        _ => Truth::Unknown,
    }
}
