//! Recognises the filters that an agent can test by itself, at the very put or get.

use ipcscope_model::setting::{Comparison, MAX_TESTS, MessageBreak, Test};
use ipcscope_model::{ChannelId, Kind};
use ipcscope_trace::State;
use ipcscope_values::Guard;

use crate::Filter;
use crate::kinds::Kinds;
use crate::measure::Measure;
use crate::name::{NameTest, Named, Pattern};
use crate::node::Node;
use crate::number::Number;
use crate::payload::{Against, Binding, Bytes, PayloadTest, Typed, address, names};
use crate::syntax::Operator;
use crate::truth::Truth;

/// A filter as an agent can test it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Simple {
    /// The one channel whose messages can match.
    pub channel: ChannelId,
    /// The indexes of the cores whose events can match.
    pub cores: Vec<usize>,
    /// What their agents test.
    pub condition: MessageBreak,
}

/// Why only the host can test a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotSimple {
    /// Its channel has not appeared. Ask again when one does.
    Yet,
    /// A clause that can follow "because".
    Because(&'static str),
}

use NotSimple::Because;

impl Filter {
    /// The same condition in the agent's terms, if it has them. An agent sees all of a message, so
    /// it also finds matches in bytes that are not captured.
    pub fn simple(&self, state: &State) -> Result<Simple, NotSimple> {
        let (mut channels, mut payloads) = (Vec::new(), Vec::new());
        let mut cores = Vec::from_iter(0..state.cores.len());
        for term in terms(&self.root) {
            match term {
                _ if term.leaves().iter().all(|leaf| matches!(leaf, Node::Kinds(_))) => {}
                Node::Name(test) if test.named == Named::Channel => channels.push(test),
                Node::Name(test) if test.named == Named::Core => {
                    cores.retain(|&core| test.answer(state, core) == Truth::Yes)
                }
                Node::Measure(test) if test.measure == Measure::CoreId => cores.retain(|&core| {
                    let id = Number::Integer(state.cores[core].id.into());
                    test.operator.holds(id.partial_cmp(&test.limit))
                }),
                Node::Payload(test) => payloads.push(test),
                Node::Any(_) | Node::Not(_) => return Err(Because("it has an `or` or a `not`")),
                _ => return Err(Because("it asks for more than a channel, a core and a payload")),
            }
        }
        let [put, get, retract] = [Kind::Put, Kind::Get, Kind::Retract].map(Kinds::one);
        // On a channel, no other kind has a payload.
        let kinds =
            self.possible & if payloads.is_empty() { Kinds::ALL } else { put | get | retract };
        let (at_put, at_get) = (kinds.meets(put), kinds.meets(get));
        // A message that is retracted has been stopped at already, at its put.
        let others = !(put | get | if at_put { retract } else { Kinds::NONE });
        if kinds.meets(others) || !kinds.meets(put | get) {
            return Err(Because("it matches more than puts and gets"));
        }
        let channel = only_channel(&channels, state)?;
        let mut tests = Vec::new();
        for payload in payloads {
            let more = payload_tests(payload, state, channel)
                .ok_or(Because("it asks for more than whole integers at fixed places"))?;
            for test in more {
                if !tests.contains(&test) {
                    tests.push(test);
                }
            }
        }
        if tests.len() > MAX_TESTS {
            return Err(Because("it compares too many fields and tags"));
        }
        Ok(Simple { channel, cores, condition: MessageBreak { at_put, at_get, tests } })
    }
}

/// What is joined by `and`, through any parentheses.
fn terms(node: &Node) -> Vec<&Node> {
    match node {
        Node::All(parts) => parts.iter().flat_map(terms).collect(),
        _ => vec![node],
    }
}

fn only_channel(tests: &[&NameTest], state: &State) -> Result<ChannelId, NotSimple> {
    let [test @ NameTest { pattern: Pattern::Exact(_), is_negative: false, .. }] = tests else {
        return Err(Because("it does not name one channel"));
    };
    let mut named = ChannelId::all()
        .zip(&state.channels)
        .filter(|(id, channel)| !channel.deleted && test.answer(state, id.index()) == Truth::Yes);
    match (named.next(), named.next()) {
        (None, _) => Err(NotSimple::Yet),
        (Some((id, _)), None) => Ok(id),
        _ => Err(Because("several channels have that name")),
    }
}

fn payload_tests(test: &PayloadTest, state: &State, channel: ChannelId) -> Option<Vec<Test>> {
    match test.bind(state.channel_type(channel)) {
        Binding::Bytes(Bytes::Byte(index, Number::Integer(limit))) => {
            Some(vec![integer((index.try_into().ok()?, 1), false, test.operator, limit)?])
        }
        Binding::Typed(typed) => typed_tests(&typed, test.operator),
        _ => None,
    }
}

fn typed_tests(typed: &Typed, operator: Operator) -> Option<Vec<Test>> {
    let [route] = typed.path.routes() else { return None };
    match &typed.against {
        &Against::Number(Number::Integer(limit))
        | &Against::Names(_, Some(Number::Integer(limit)))
            if route.ty.is_integral() && route.bits.is_none() =>
        {
            let mut tests = guard_tests(&route.guards)?;
            let place = (route.offset, route.ty.size);
            tests.push(integer(place, route.ty.is_signed(), operator, limit)?);
            Some(tests)
        }
        Against::Names(holding, None) if !operator.is_glob() => {
            let is_named = |name: &&str| holding.contains(&address(name)) != operator.is_negative();
            let name = names(route).into_iter().map(|it| it.0).find(is_named)?;
            let mut guards = route.guards_for(name)?;
            if operator.is_negative() {
                guards.get_mut(route.guards.len())?.is_among ^= true;
            }
            guard_tests(&guards)
        }
        _ => None,
    }
}

fn guard_tests(guards: &[Guard]) -> Option<Vec<Test>> {
    let mut tests = Vec::new();
    for Guard { tag, values, is_among } in guards {
        let operator = match (is_among, values.len()) {
            (true, 1) => Operator::Equal,
            (true, _) => return None,
            (false, _) => Operator::Unequal,
        };
        for &value in values {
            tests.push(integer((tag.offset, tag.size), false, operator, value.try_into().ok()?)?);
        }
    }
    Some(tests)
}

fn integer(
    (offset, size): (u32, u32),
    is_signed: bool,
    operator: Operator,
    limit: i128,
) -> Option<Test> {
    let comparison = match operator {
        Operator::Equal => Comparison::Equal,
        Operator::Unequal => Comparison::Unequal,
        Operator::Less => Comparison::Less,
        Operator::AtMost => Comparison::AtMost,
        Operator::Greater => Comparison::Greater,
        Operator::AtLeast => Comparison::AtLeast,
        Operator::Like | Operator::Unlike => return None,
    };
    Test::new(offset.try_into().ok()?, size.try_into().ok()?, is_signed, comparison, limit)
}
