//! Finds what a fault is to strike, and the core that it strikes on.

use ipcscope_model::setting::{Fault, FaultRule};
use ipcscope_model::{ChannelId, Command, PoolId, printable};
use ipcscope_trace::{Channel, State, Subject, Unsendable};
use ipcscope_wire::vocabulary::{ChannelKind, Op, PortLane};

use super::Obstacle;

/// Cores share no counter, so only one is armed. That way it strikes exactly as often as was asked.
/// One that `is_aimed` at injected messages goes to a core that can send them.
pub fn commands(state: &State, rule: &FaultRule, is_aimed: bool) -> Result<Vec<Command>, Obstacle> {
    let FaultRule { ref name, fault, times, core } = *rule;
    let subject = match fault {
        Fault::Starve => pool(state, &printable(name))?,
        _ => channel(state, name, fault)?,
    };
    let core = match (core, subject) {
        (Some(id), _) => Some(running_core(state, id)?),
        _ if times == 0 => None,
        (_, Subject::Channel(id)) if is_aimed => Some(injecting_core(state, id)?),
        _ => Some(busiest_core(state, subject, fault)?),
    };
    let mut commands = state.arming(subject, fault, times);
    commands.retain(|it| core.map_or(state.can_answer(it.core), |core| core == it.core));
    Ok(commands)
}

/// The channel's maker if it can be, since who has written so far depends on when one looks.
fn injecting_core(state: &State, id: ChannelId) -> Result<usize, Obstacle> {
    let channel = &state.channels[id.index()];
    let command = match channel.creator.filter(|&core| state.can_answer(core)) {
        _ if is_port(channel) => {
            state.port_injection(id, PortLane::Tell, None, &[0; 12]).map_err(Unsendable::from)
        }
        Some(core) => return Ok(core),
        None => state.put_injection(id, Vec::new()),
    };
    command.map(|it| it.core).map_err(|why| Obstacle::Missing(why.to_string()))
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
    let existing = || PoolId::all().zip(&state.pools).filter(|(_, pool)| !pool.deleted);
    match existing().filter(|(_, pool)| pool.name == name).collect::<Vec<_>>()[..] {
        [(id, _)] => Ok(Subject::Pool(id)),
        [] if state.channel_named(name).is_ok() => Err(Obstacle::Missing(format!(
            "`{name}` is a channel, and only a pool takes `starve`; name its pool, or write `{name}=drop`"
        ))),
        [] => Err(Obstacle::unknown("pool", name, existing().map(|(_, pool)| &*pool.name))),
        _ => Err(Obstacle::Lasting(format!(
            "several pools are called `{name}`; give each its own name in the firmware"
        ))),
    }
}

fn channel(state: &State, name: &str, fault: Fault) -> Result<Subject, Obstacle> {
    let (id, channel) = state.channel_named(name).map_err(|error| match error {
        // A channel of the same name may yet be made.
        Unsendable::NoChannel { name, .. } if state.pools.iter().any(|it| it.name == name) => {
            Obstacle::Missing(format!("`{name}` is a pool, which takes only `{name}=starve`"))
        }
        Unsendable::NoChannel { .. } => Obstacle::Missing(error.to_string()),
        _ => Obstacle::Lasting(error.to_string()),
    })?;
    state.check_fault(id, fault).map_err(Obstacle::Lasting)?;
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
