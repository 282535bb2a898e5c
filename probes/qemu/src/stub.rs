//! The cores, as QEMU's GDB stub controls them.

#[cfg(all(test, unix))]
mod fuzz;

use std::collections::BTreeSet;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use crate::architecture::Architecture;
use crate::host::Janitor;
use crate::packet::Packets;
use crate::process::Process;
use crate::transfer::{Fault, MAX_WORDS, PAGE};
use crate::{BoardOptions, Error, Machine};

/// How long QEMU may take to answer before it is given up for dead.
const PATIENCE: Duration = Duration::from_secs(20);
/// How long a step may take before the instruction is taken to be a `wfi`, which never reports.
const STEP_TIME: Duration = Duration::from_millis(200);
/// When two cores reach breakpoints at once, the stop of one can end the next step before it has
/// begun. Only a branch to itself leaves pc where it was each time.
const STEP_TRIES: usize = 3;
/// The most packets that make up one answer. A list of registers takes about 20.
const MAX_PARTS: usize = 1024;

/// The stub answers only while every core is paused. So each request pauses them, and they stay
/// so until [`Stub::run`]. Guest time stands still meanwhile, and a sleeping core is not woken.
#[derive(Debug)]
pub(crate) struct Stub {
    architecture: &'static Architecture,
    pub process: Process,
    packets: Packets,
    threads: Vec<String>,
    running: Vec<usize>,
    /// QEMU gives each to every core.
    breakpoints: BTreeSet<u32>,
    /// The core that a breakpoint has stopped, until that is taken.
    hit: Option<usize>,
    /// Pages of code that have changed without QEMU's knowledge.
    stale: BTreeSet<u32>,
}

impl Stub {
    pub fn start(
        machine: &Machine,
        options: &BoardOptions,
        janitor: &Janitor,
    ) -> Result<Self, Error> {
        let (process, input, output) = Process::spawn(machine, options, janitor)?;
        let mut stub = Self::new(machine, process, Packets::new(input, output));
        match stub.greet(machine) {
            Ok(()) => Ok(stub),
            Err(_) => Err(Error::Stopped(stub.kill("its GDB stub refused to attach"))),
        }
    }

    fn new(machine: &Machine, process: Process, packets: Packets) -> Self {
        let threads = machine.cores.iter();
        Self {
            architecture: machine.architecture,
            process,
            packets,
            threads: threads.map(|(p, t)| format!("p{p:02x}.{t:02x}")).collect(),
            running: Vec::new(),
            breakpoints: BTreeSet::new(),
            hit: None,
            stale: BTreeSet::new(),
        }
    }

    fn greet(&mut self, machine: &Machine) -> Result<(), Fault> {
        self.ask("qSupported:multiprocess+")?;
        for (process, _) in machine.cores {
            self.ask(&format!("vAttach;{process:x}"))?;
        }
        // Older versions give single registers only to a client that has read this.
        self.ask("qXfer:features:read:target.xml:0,400").map(drop)
    }

    /// Why QEMU ended, or `None` while it lives.
    pub fn ending(&mut self) -> Option<&str> {
        self.process.ending()
    }

    /// Ends QEMU and returns why it ended.
    pub fn kill(&mut self, reason: &str) -> String {
        self.process.kill(reason)
    }

    /// Lets exactly `cores` run. Costs nothing if they already do.
    pub fn run(&mut self, cores: Vec<usize>) -> Result<(), Fault> {
        if !cores.is_empty() {
            self.refresh_code()?;
        }
        if cores != self.running {
            self.pause()?;
            // A core that has just reached a breakpoint reaches it again.
            self.hit = None;
            if !cores.is_empty() {
                let action = |&core: &usize| format!(";c:{}", self.threads[core]);
                let actions: String = cores.iter().map(action).collect();
                self.send(&format!("vCont{actions}"))?;
                self.running = cores;
            }
        }
        Ok(())
    }

    /// Has QEMU learn, before any core runs on, of code that was written to the shared RAM. That
    /// waits because probe-rs loads a RISC-V chip a word at a time.
    pub fn note_new_code(&mut self, address: u32, words: usize) {
        self.stale.extend([address, address + 4 * words as u32 - 1].map(|at| at / PAGE * PAGE));
    }

    /// QEMU drops its translation of whatever is written through the stub.
    fn refresh_code(&mut self) -> Result<(), Fault> {
        while let Some(page) = self.stale.pop_first() {
            let words = self.read(0, page, MAX_WORDS)?;
            self.write(0, page, &words)?;
        }
        Ok(())
    }

    /// Has every core stop at exactly `addresses`. Costs nothing if they already do.
    pub fn break_at(&mut self, addresses: BTreeSet<u32>) -> Result<(), Fault> {
        for address in &self.breakpoints ^ &addresses {
            let verb = if addresses.contains(&address) { 'Z' } else { 'z' };
            self.ask(&format!("{verb}1,{address:x},2"))?;
        }
        self.breakpoints = addresses;
        Ok(())
    }

    /// The core that has reached a breakpoint, which pauses all of them.
    pub fn take_hit(&mut self) -> Option<usize> {
        if !self.running.is_empty()
            && let Some(reply) = self.packets.try_receive()
        {
            self.note_stop(&reply);
        }
        self.hit.take()
    }

    /// Executes one instruction, whatever breakpoint is on it.
    ///
    /// A halt wakes silicon from `wfi`, but nothing here can. So a sleeping core is first left to
    /// wake by itself, and stays as it is if it does not.
    pub fn step(&mut self, core: usize) -> Result<(), Fault> {
        self.refresh_code()?;
        let (pc, thread) = (self.pc(core)?, self.threads[core].clone());
        let state = hex::decode(self.ask(&format!("qThreadExtraInfo,{thread}"))?);
        if String::from_utf8_lossy(&state.unwrap_or_default()).contains("[halted") {
            self.break_at([pc].into())?;
            if !self.run_briefly(&format!("vCont;c:{thread}"))? {
                return Ok(());
            }
        }
        self.break_at(&self.breakpoints - &[pc].into())?;
        // QEMU's step would sleep, and run one more instruction if an interrupt woke it in time.
        if let Some(length) = (self.architecture.sleep_length)(self, core, pc)? {
            return self.write_register(core, self.architecture.pc, pc.wrapping_add(length));
        }
        // An interrupted step is cancelled only on the thread that is selected.
        self.ask(&format!("Hc{thread}"))?;
        for _ in 0..STEP_TRIES {
            self.run_briefly(&format!("vCont;s:{thread}"))?;
            if self.pc(core)? != pc {
                break;
            }
        }
        Ok(())
    }

    /// Says whether the core stopped by itself.
    fn run_briefly(&mut self, request: &str) -> Result<bool, Fault> {
        self.send(request)?;
        Ok(self.packets.receive(STEP_TIME).is_ok() || self.interrupt()?.starts_with("T05"))
    }

    /// Resets the cores and devices. Memory keeps its contents.
    pub fn reset(&mut self) -> Result<(), Fault> {
        self.monitor("system_reset").map(drop)
    }

    /// Runs a command of QEMU's monitor, and gives what that prints.
    pub fn monitor(&mut self, command: &str) -> Result<String, Fault> {
        let mut reply = self.ask(&format!("qRcmd,{}", hex::encode(command)))?;
        let mut printed = Vec::new();
        for _ in 0..MAX_PARTS {
            if reply == "OK" {
                return Ok(String::from_utf8_lossy(&printed).into_owned());
            }
            printed.extend(hex::decode(reply.trim_start_matches('O')).unwrap_or_default());
            reply = self.receive()?;
        }
        Err(Fault::Stopped(self.kill("it never finished an answer")))
    }

    pub fn read(&mut self, core: usize, address: u32, count: usize) -> Result<Vec<u32>, Fault> {
        let reply = self.ask_core(core, &format!("m{address:x},{:x}", count * 4))?;
        decode(&reply, count)
    }

    /// Stores to devices are accepted and dropped.
    pub fn write(&mut self, core: usize, address: u32, words: &[u32]) -> Result<(), Fault> {
        let request = format!("M{address:x},{:x}:{}", words.len() * 4, encode(words));
        self.ask_core(core, &request).map(drop)
    }

    pub fn read_register(&mut self, core: usize, number: u32) -> Result<u64, Fault> {
        let reply = self.ask_core(core, &format!("p{number:x}"))?;
        let words = decode(&format!("{reply:0<16}"), 2)?;
        Ok(u64::from(words[1]) << 32 | u64::from(words[0]))
    }

    /// The first `count` registers, each of one word.
    pub fn read_registers(&mut self, core: usize, count: usize) -> Result<Vec<u32>, Fault> {
        decode(self.ask_core(core, "g")?.get(..8 * count).ok_or(Fault::Bus)?, count)
    }

    pub fn pc(&mut self, core: usize) -> Result<u32, Fault> {
        Ok(self.read_register(core, self.architecture.pc)? as u32)
    }

    /// One of the XML files that list a core's registers.
    pub fn description(&mut self, core: usize, name: &str) -> Result<String, Fault> {
        let mut text = String::new();
        for _ in 0..MAX_PARTS {
            let request = format!("qXfer:features:read:{name}:{:x},400", text.len());
            let reply = self.ask_core(core, &request)?;
            let (more, part) = reply.split_at_checked(1).ok_or(Fault::Bus)?;
            text += part;
            if more != "m" {
                return Ok(text);
            }
        }
        Err(Fault::Bus)
    }

    pub fn write_register(&mut self, core: usize, number: u32, value: u32) -> Result<(), Fault> {
        let request = format!("P{number:x}={}", encode(&[value]));
        self.ask_core(core, &request).map(drop)
    }

    fn ask_core(&mut self, core: usize, request: &str) -> Result<String, Fault> {
        self.ask(&format!("Hg{}", self.threads[core]))?;
        self.ask(request)
    }

    fn ask(&mut self, request: &str) -> Result<String, Fault> {
        self.pause()?;
        self.send(request)?;
        let reply = self.receive()?;
        if reply.is_empty() || reply.starts_with('E') {
            return Err(Fault::Bus);
        }
        Ok(reply)
    }

    fn pause(&mut self) -> Result<(), Fault> {
        if !self.running.is_empty() {
            let reply = self.interrupt()?;
            self.note_stop(&reply);
        }
        Ok(())
    }

    fn note_stop(&mut self, reply: &str) {
        self.running.clear();
        let is_hit = |thread| reply.starts_with(&format!("T05thread:{thread};"));
        self.hit = self.threads.iter().position(is_hit);
    }

    /// If a breakpoint has stopped the cores already, QEMU ignores this and the reply is for that.
    fn interrupt(&mut self) -> Result<String, Fault> {
        self.packets.interrupt().map_err(|_| self.hung_up())?;
        self.receive()
    }

    fn send(&mut self, request: &str) -> Result<(), Fault> {
        self.packets.send(request).map_err(|_| self.hung_up())
    }

    fn receive(&mut self) -> Result<String, Fault> {
        self.packets.receive(PATIENCE).map_err(|error| match error {
            RecvTimeoutError::Timeout => Fault::Stopped(self.kill("it no longer answered")),
            RecvTimeoutError::Disconnected => self.hung_up(),
        })
    }

    fn hung_up(&mut self) -> Fault {
        Fault::Stopped(self.kill("it closed its GDB stub"))
    }
}

fn encode(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    hex::encode(bytes.collect::<Vec<_>>())
}

fn decode(text: &str, count: usize) -> Result<Vec<u32>, Fault> {
    let mut bytes = vec![0; count * 4];
    hex::decode_to_slice(text, &mut bytes).map_err(|_| Fault::Bus)?;
    let (words, _) = bytes.as_chunks();
    Ok(words.iter().copied().map(u32::from_le_bytes).collect())
}
