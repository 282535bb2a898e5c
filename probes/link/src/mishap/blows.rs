//! What mishaps come to on one board.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use fastrand::Rng;
use ipcscope_qemu::{Blow, Machine};

use super::{AgentPart, AgentPlaces, Mishap, MishapKind};
use crate::{Emulation, Error, image};

const NO_AGENT: &str = "the firmware has no agent; name an address";

/// Says on standard error what each seed has drawn.
pub(crate) fn blows(
    emulation: &Emulation,
    machine: &Machine,
) -> Result<Vec<(Duration, Blow)>, Error> {
    let lone_core = machine.resets_cores_alone().last();
    let mut blows = Vec::new();
    for given in &emulation.mishaps {
        let drawn = given.drawn(lone_core);
        if let MishapKind::Seed(seed, _) = given.kind {
            let names = Vec::from_iter(drawn.iter().map(Mishap::to_string));
            eprintln!("Seed {seed} stands for --mishap {}", names.join(","));
        }
        for mishap in drawn {
            let unfit = |why| Error::Mishap { mishap: mishap.to_string(), why };
            blows.push((mishap.time, blow(&mishap, machine, &emulation.agents).map_err(unfit)?));
        }
    }
    Ok(blows)
}

fn blow(mishap: &Mishap, machine: &Machine, agents: &[AgentPlaces]) -> Result<Blow, String> {
    // So that a mishap does the same whether it is named or drawn.
    let mut rng = Rng::with_seed(mishap.time.as_micros() as u64);
    let agent = rng.choice(agents);
    let places = |part| agent.into_iter().flatten().filter(move |it| it.0 == part).map(|it| &it.1);
    let mut noise = |at: &Range<u32>| (at.start, Vec::from_iter(at.clone().map(|_| rng.u8(..))));
    Ok(match mishap.kind {
        MishapKind::Seed(..) => unreachable!("seeds have been drawn"),
        MishapKind::Wait(writes) => Blow::Wait(writes),
        MishapKind::Error(count) => Blow::Errors(count),
        MishapKind::Timeout(span) => Blow::Timeout(span),
        MishapKind::Unplug(span) => Blow::Unplug(span.unwrap_or(Duration::MAX)),
        MishapKind::Zeros(span) => Blow::Zeros(span),
        MishapKind::Reset(None) => Blow::Reset,
        MishapKind::Reset(Some(core)) if machine.resets_cores_alone().contains(&core) => {
            Blow::ResetCore(core)
        }
        MishapKind::Reset(_) => {
            return Err("only cores 0 and 1 of qemu-an521 can be reset alone".into());
        }
        MishapKind::BrownOut { leaves_zeros } => {
            Blow::BrownOut((!leaves_zeros).then(|| rng.u64(..)))
        }
        MishapKind::Flash(ref path) => Blow::Flash(segments(path)?),
        MishapKind::Scribble(AgentPart::Event) => {
            let [ring, offsets] =
                [AgentPart::Ring, AgentPart::Offsets].map(|part| places(part).next().cloned());
            let (ring, offsets) = ring.zip(offsets).ok_or(NO_AGENT)?;
            Blow::StoreOverNewest { ring, write: offsets.start, word: rng.u32(..) }
        }
        MishapKind::Scribble(_) if agent.is_none() => return Err(NO_AGENT.into()),
        MishapKind::Scribble(part) => Blow::Store(places(part).map(noise).collect()),
        MishapKind::ScribbleAt(ref at)
            if machine.ram.start <= at.start && at.end <= machine.ram.end =>
        {
            Blow::Store(vec![noise(at)])
        }
        MishapKind::ScribbleAt(_) => {
            return Err(format!("name addresses in the RAM at {:#010x?}", machine.ram));
        }
    })
}

fn segments(path: &Path) -> Result<Vec<(u32, Vec<u8>)>, String> {
    if !path.is_file() {
        return Err("that is no file; name an ELF file".into());
    }
    let elf = std::fs::read(path).map_err(|error| error.to_string())?;
    Ok(image::segments(&elf)?.into_iter().map(|(at, bytes)| (at as u32, bytes.into())).collect())
}
