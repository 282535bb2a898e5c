//! The two FIFOs between an RP2040's or an RP2350's cores.
//!
//! Words also enter and leave them where no hook can be, so counting alone would mispair. The writer
//! therefore keeps its latest words in memory, and the reader looks up each one that it pops.

use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering::SeqCst};

use ipcscope_agent::{
    Class, Hint, Id, Name, Object, Point, Property, Refusal, Site, Spec, Tracer, masked,
};

use super::{Shim, catch_up, note_refusal, note_wait, take_injections};

/// Twice the deepest FIFO.
const KEPT: usize = 16;

/// The address of the register that words are written to.
const KEY: u32 = 0xd000_0054;

/// The SDK's own functions, as the calling core sees the FIFOs.
#[repr(C)]
struct Sdk {
    core: extern "C" fn() -> usize,
    can_push: extern "C" fn() -> bool,
    push: extern "C" fn(u32),
    can_pop: extern "C" fn() -> bool,
    pop: extern "C" fn() -> u32,
    depth: u32,
}

/// One direction. Each field has one writer, except while core 1 does not run.
struct Fifo {
    // The writer's.
    words: [AtomicU32; KEPT],
    begun: AtomicU32,
    pushed: AtomicU32,
    /// The words before this number were thrown away by a lockout of the reader.
    flushed: AtomicU32,
    /// Its channel's, or 0.
    instance: AtomicU32,
    // The reader's.
    popped: AtomicU32,
    /// The reader's gets, and the writer's puts.
    ends: [End; 2],
}

struct End {
    counted: AtomicU32,
    has_noticed_bypass: AtomicBool,
    hint: Hint,
}

/// By the core that writes.
static FIFOS: [Fifo; 2] = [const {
    Fifo {
        words: [const { AtomicU32::new(0) }; _],
        begun: AtomicU32::new(0),
        pushed: AtomicU32::new(0),
        flushed: AtomicU32::new(0),
        instance: AtomicU32::new(0),
        popped: AtomicU32::new(0),
        ends: [const {
            End {
                counted: AtomicU32::new(0),
                has_noticed_bypass: AtomicBool::new(false),
                hint: Hint::new(),
            }
        }; _],
    }
}; _];

/// For the tick.
static SDK: AtomicPtr<Sdk> = AtomicPtr::new(core::ptr::null_mut());

/// The later of two numbers, which wrap.
fn later(one: u32, other: u32) -> u32 {
    if (one.wrapping_sub(other) as i32) < 0 { other } else { one }
}

impl Fifo {
    fn id(&self) -> Option<Id> {
        let key = KEY + u32::from(core::ptr::eq(self, &FIFOS[1]));
        Some(Id { class: Class::Channel, key, instance: self.instance.load(SeqCst) })
            .filter(|id| id.instance != 0)
    }

    /// The first word that may still be there, as far as the hooks have seen.
    fn oldest(&self) -> u32 {
        later(self.popped.load(SeqCst), self.flushed.load(SeqCst))
    }

    /// The point for the put or the get of `number`, which has counted all before that.
    fn point(&self, is_put: bool, number: u32) -> Option<Point> {
        let (tracer, id, end) = (Tracer::current()?, self.id()?, &self.ends[usize::from(is_put)]);
        let spec = if is_put { Spec::put(id).capture(4) } else { Spec::get(id) };
        let point = tracer.point_near(&end.hint, spec);
        catch_up(point, number.wrapping_sub(end.counted.load(SeqCst)));
        end.counted.store(number, SeqCst);
        Some(point)
    }

    fn record(&self, is_put: bool, number: u32, word: u32, is_injected: bool) {
        let Some(point) = self.point(is_put, number) else { return };
        if is_injected {
            point.mark_injected();
        }
        point.capture(&word.to_le_bytes());
        point.record(0, 0);
        self.ends[usize::from(is_put)].counted.store(number.wrapping_add(1), SeqCst);
    }

    #[cold]
    fn note_bypass(&self, is_writer: bool) {
        let has_noticed = &self.ends[usize::from(is_writer)].has_noticed_bypass;
        if let Some((tracer, id)) = Tracer::current().zip(self.id())
            && !has_noticed.load(SeqCst)
        {
            has_noticed.store(true, SeqCst);
            tracer.describe(id, Property::Bypassed);
        }
    }
}

impl Sdk {
    /// The calling core's FIFO out and its FIFO in. The writer makes each one's channel.
    fn fifos(&'static self) -> (&'static Fifo, &'static Fifo) {
        let core = (self.core)() % 2;
        let (outgoing, incoming) = (&FIFOS[core], &FIFOS[1 - core]);
        if outgoing.id().is_none()
            && let Some(tracer) = Tracer::current()
        {
            let name = Name::Static(["fifo.0-to-1", "fifo.1-to-0"][core]);
            let channel = Object::channel(KEY + core as u32, name, self.depth, 4);
            outgoing.instance.store(tracer.create_at(channel, Site::default()).instance, SeqCst);
            SDK.store(core::ptr::from_ref(self).cast_mut(), SeqCst);
            take_injections(tracer, Shim::PicoFifo, inject);
        }
        (outgoing, incoming)
    }

    fn try_push(&'static self, word: u32, is_injected: bool) -> bool {
        masked(|| {
            let (fifo, _) = self.fifos();
            if !(self.can_push)() {
                return false;
            }
            let number = fifo.begun.load(SeqCst);
            // The reader may have popped one word that it has yet to look up.
            if number.wrapping_sub(fifo.oldest()) > self.depth {
                fifo.note_bypass(true);
            }
            fifo.words[number as usize % KEPT].store(word, SeqCst);
            fifo.begun.store(number.wrapping_add(1), SeqCst);
            fifo.record(true, number, word, is_injected);
            (self.push)(word);
            fifo.pushed.store(number.wrapping_add(1), SeqCst);
            true
        })
    }

    fn try_pop(&'static self) -> Option<u32> {
        masked(|| {
            let (_, fifo) = self.fifos();
            let word = (self.can_pop)().then(|| (self.pop)())?;
            let (oldest, pushed) = (fifo.oldest(), fifo.pushed.load(SeqCst));
            // This word and those behind it fit the FIFO, and if none is behind it, it is the latest.
            let most_left = if (self.can_pop)() { self.depth } else { 0 };
            let first = later(oldest, pushed.wrapping_sub(most_left + 1));
            let candidates = fifo.begun.load(SeqCst).wrapping_sub(first).min(KEPT as u32);
            let mut numbers = (0..candidates).map(|step| first.wrapping_add(step));
            let found = numbers.find(|&it| fifo.words[it as usize % KEPT].load(SeqCst) == word);
            if found != Some(oldest) {
                fifo.note_bypass(false);
            }
            if let Some(number) = found {
                fifo.popped.store(number.wrapping_add(1), SeqCst);
                fifo.record(false, number, word, false);
            }
            Some(word)
        })
    }
}

fn inject(channel: Id, bytes: &[u8]) -> Option<Result<(), Refusal>> {
    // SAFETY: it holds null or the shim's constant.
    let sdk = unsafe { SDK.load(SeqCst).as_ref() }?;
    let writer = FIFOS.iter().position(|fifo| fifo.id() == Some(channel))?;
    Some(match bytes.try_into().map(u32::from_le_bytes) {
        _ if writer != (sdk.core)() => Err(Refusal::Unsupported),
        Ok(word) => sdk.try_push(word, true).then_some(()).ok_or(Refusal::Full),
        Err(_) => Err(Refusal::WrongSize),
    })
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_fifo_try_push(sdk: &'static Sdk, word: u32) -> bool {
    sdk.try_push(word, false)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ipcscope_pico_fifo_try_pop(sdk: &'static Sdk, to: *mut u32) -> bool {
    // SAFETY: the caller's own place for the word.
    sdk.try_pop().map(|word| unsafe { to.write(word) }).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_fifo_waiting(sdk: &'static Sdk, to_push: bool, is_waiting: bool) {
    let (outgoing, incoming) = masked(|| sdk.fifos());
    note_wait(if to_push { outgoing } else { incoming }.id(), is_waiting);
}

#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_fifo_full(sdk: &'static Sdk) {
    note_refusal(masked(|| sdk.fifos()).0.id(), Refusal::Full);
}

/// This core has locked the other out, and the handshake has emptied both FIFOs.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_fifo_flushed(sdk: &'static Sdk) {
    masked(|| {
        let (outgoing, incoming) = sdk.fifos();
        outgoing.flushed.store(outgoing.pushed.load(SeqCst), SeqCst);
        let pushed = incoming.pushed.load(SeqCst);
        incoming.popped.store(pushed, SeqCst);
        incoming.point(false, pushed);
    });
}

/// Core 1 does not run, and nothing that either FIFO holds will be read. Both channels start again.
#[unsafe(no_mangle)]
extern "C" fn ipcscope_pico_fifo_reset() {
    masked(|| {
        for fifo in &FIFOS {
            Tracer::current().zip(fifo.id()).into_iter().for_each(|(tracer, id)| tracer.delete(id));
            let Fifo { begun, pushed, flushed, instance, popped, ends, .. } = fifo;
            [begun, pushed, flushed, instance, popped].iter().for_each(|it| it.store(0, SeqCst));
            for end in ends {
                end.counted.store(0, SeqCst);
                end.has_noticed_bypass.store(false, SeqCst);
            }
        }
    });
}
