//! Finds what a fault is to strike, and the core that it strikes on.

use ipcscope_model::setting::{Fault, FaultRule};
use ipcscope_model::{Command, PoolId, printable};
use ipcscope_trace::{Channel, State, Subject, Unsendable};
use ipcscope_wire::vocabulary::{ChannelKind, Op};

use super::Obstacle;

/// Cores share no counter, so only one is armed. That way it strikes exactly as often as was asked.
pub fn commands(state: &State, rule: &FaultRule) -> Result<Vec<Command>, Obstacle> {
    let FaultRule { ref name, fault, times, core } = *rule;
    let subject = match fault {
        Fault::Starve => pool(state, &printable(name))?,
        _ => channel(state, name, fault)?,
    };
    let core = match core {
        Some(id) => Some(running_core(state, id)?),
        None if times == 0 => None,
        None => Some(busiest_core(state, subject, fault)?),
    };
    let mut commands = state.arming(subject, fault, times);
    commands.retain(|it| core.map_or(state.can_answer(it.core), |core| core == it.core));
    Ok(commands)
}

/// The one that does most of what `fault` strikes.
fn busiest_core(state: &State, subject: Subject, fault: Fault) -> Result<usize, Obstacle> {
    // A port rings at every put, and does not trace that.
    let is_port = matches!(subject, Subject::Channel(id) if is_port(&state.channels[id.index()]));
    let (op, verb, aside) = match fault {
        Fault::Starve => (Op::Alloc, "allocated from", ""),
        Fault::Swallow if !is_port => (Op::Notify, "signalled", ", and none will if it is polled"),
        _ => (Op::Put, "put to", ""),
    };
    state.busiest_user(subject, op).ok_or_else(|| {
        let name = state.name(subject);
        Obstacle::Unused(format!(
            "no running core has {verb} `{name}` yet{aside}; to arm one ahead, add its id, as in :core0"
        ))
    })
}

fn is_port(channel: &Channel) -> bool {
    channel.kind == Some(ChannelKind::Port)
}

fn running_core(state: &State, id: u8) -> Result<usize, Obstacle> {
    let mut cores = state.cores.iter().enumerate();
    let found = cores.find(|&(index, core)| core.id == id && state.can_answer(index));
    found.map(|(index, _)| index).ok_or(Obstacle::Missing(format!("core {id} is not running")))
}

fn pool(state: &State, name: &str) -> Result<Subject, Obstacle> {
    let existing = || (0..).map(PoolId).zip(&state.pools).filter(|(_, pool)| !pool.deleted);
    match existing().filter(|(_, pool)| pool.name == name).collect::<Vec<_>>()[..] {
        [(id, _)] => Ok(Subject::Pool(id)),
        [] => Err(Obstacle::unknown("pool", name, existing().map(|(_, pool)| &*pool.name))),
        _ => Err(Obstacle::Lasting(format!(
            "several pools are called `{name}`; give each its own name in the firmware"
        ))),
    }
}

fn channel(state: &State, name: &str, fault: Fault) -> Result<Subject, Obstacle> {
    let (id, channel) = state.channel_named(name).map_err(|error| match error {
        Unsendable::NoChannel { .. } => Obstacle::Missing(error.to_string()),
        _ => Obstacle::Lasting(error.to_string()),
    })?;
    let carried = state.channels.iter().find(|other| other.carrier == Some(id));
    let cause = match (fault, carried) {
        (_, Some(carried)) => {
            format!("only carries other channels; name one, such as `{}`", carried.name)
        }
        (Fault::Delay { .. } | Fault::Duplicate, _) if is_port(channel) => {
            "is a port, which keeps only its newest message; drop or corrupt one instead".into()
        }
        (Fault::Corrupt { offset, .. }, _) if (1..=offset.into()).contains(&channel.item_size) => {
            format!(
                "has messages of at most {} bytes; give an offset below that",
                channel.item_size
            )
        }
        _ => return Ok(Subject::Channel(id)),
    };
    Err(Obstacle::Lasting(format!("`{}` {cause}", channel.name)))
}
