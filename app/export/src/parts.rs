//! The parts of a report that only some firmware has: ports, calls, resources, names, variables.

use ipcscope_model::image::Contents;
use ipcscope_trace::{Asks, State};
use ipcscope_values::Value;
use serde::Serialize;

use crate::report::{Latency, is_default};

#[derive(Debug, Serialize)]
pub(crate) struct Parts<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<Port<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<Grant<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<Name<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub console: Vec<String>,
    /// With those that are no longer kept.
    #[serde(skip)]
    pub console_lines: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub logs: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<&'a Contents>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Outcomes {
    pub answered: u64,
    pub abandoned: u64,
    pub failed: u64,
    pub pending: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub round_trip_ns: Option<Latency>,
    pub partial: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Port<'a> {
    pub name: &'a str,
    pub asks: u64,
    #[serde(flatten)]
    pub outcomes: Outcomes,
    pub tells: u64,
    pub overwritten: u64,
    pub overwritten_asks: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Call<'a> {
    pub name: &'a str,
    pub kind: &'static str,
    pub calls: u64,
    #[serde(flatten)]
    pub outcomes: Outcomes,
}

#[derive(Debug, Serialize)]
pub(crate) struct Grant<'a> {
    pub resource: &'static str,
    pub name: &'a str,
    pub amount: u64,
    pub limit: u64,
    pub granted: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Name<'a> {
    pub core: u8,
    pub name: &'a str,
    pub value: Option<u32>,
    pub owner: u32,
}

#[derive(Debug, Serialize)]
pub(crate) struct Variable<'a> {
    pub name: &'a str,
    pub sharing: &'static str,
    pub value: Option<u32>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decoded: Option<Value<'a>>,
    pub reads: u64,
    pub writes: u64,
    pub contexts: Vec<Accessor<'a>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Accessor<'a> {
    pub core: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<&'a str>,
    pub atomic: bool,
}

impl Outcomes {
    fn of(asks: &Asks) -> Self {
        let Asks { answered, abandoned, failed, partial, .. } = *asks;
        let (pending, round_trip_ns) = (asks.pending.len(), Latency::of(&asks.round_trips));
        Self { answered, abandoned, failed, pending, round_trip_ns, partial }
    }
}

impl<'a> Parts<'a> {
    pub fn of(state: &'a State) -> Self {
        let ports = state.ports().into_iter().map(|port| {
            let [mut serving, peer] = port.ends;
            serving.asks.add(&peer.asks);
            Port {
                name: &state.channels[port.channel.index()].name,
                asks: serving.asks.count,
                outcomes: Outcomes::of(&serving.asks),
                tells: serving.tells + peer.tells,
                overwritten: serving.overwritten_tells + peer.overwritten_tells,
                overwritten_asks: serving.overwritten_asks + peer.overwritten_asks,
            }
        });
        let calls = state.calls().into_iter().map(|call| Call {
            name: call.name,
            kind: call.kind,
            calls: call.asks.count,
            outcomes: Outcomes::of(&call.asks),
        });
        let resources = state.grants().into_iter().map(|grant| Grant {
            resource: grant.resource,
            name: grant.name,
            amount: grant.amount,
            limit: grant.limit,
            granted: grant.is_granted(),
        });
        let names = state.names().into_iter().map(|entry| Name {
            core: state.cores[entry.core].id,
            name: entry.name,
            value: entry.value,
            owner: entry.owner,
        });
        let accessor = |accessor: &ipcscope_trace::Accessor| Accessor {
            core: state.cores[accessor.core].id,
            context: accessor.context.map(|id| &*state.contexts[id.index()].name),
            atomic: accessor.atomic,
        };
        let variables = state.variables().map(|(id, context)| Variable {
            name: &context.name,
            sharing: context.sharing_name(),
            value: context.variable.value,
            ty: state.variable_type(id).map(|ty| &*ty.name),
            decoded: context
                .variable
                .value
                .as_ref()
                .and_then(|word| state.variable_value(id, word)),
            reads: context.variable.reads,
            writes: context.variable.writes,
            contexts: context.variable.accessors.iter().map(accessor).collect(),
        });
        Self {
            ports: ports.collect(),
            calls: calls.collect(),
            resources: resources.collect(),
            names: names.collect(),
            variables: variables.collect(),
            console: state.console.lines().map(|line| line.text.to_string()).collect(),
            console_lines: state.console.count() + state.console.unfinished().count() as u64,
            logs: state.console.log_count(),
            images: state.images.iter().collect(),
        }
    }
}
