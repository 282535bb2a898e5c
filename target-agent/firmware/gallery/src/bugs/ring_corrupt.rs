//! A driver keeps a label just before its ring's indices. A label that fills its field has its
//! terminator written over the read index, so the reader takes old samples again.

use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use an521::time::sleep_ticks;
use ipcscope_agent::{Name, Object, Spec, Tracer};

use crate::{Ending, spawn};

const LABEL_LEN: usize = 8;
const READ: usize = LABEL_LEN;
const WRITTEN: usize = READ + 1;
const SLOTS: usize = WRITTEN + 1;
const DEPTH: u8 = 8;

static SHARED: [AtomicU8; SLOTS + DEPTH as usize] = [const { AtomicU8::new(0) }; _];

fn slot(index: u8) -> &'static AtomicU8 {
    &SHARED[SLOTS + usize::from(index % DEPTH)]
}

fn set_label(label: &[u8], fixed: bool) {
    let kept = label.iter().take(if fixed { LABEL_LEN - 1 } else { LABEL_LEN });
    SHARED.iter().zip(kept.chain(&[0])).for_each(|(to, &byte)| to.store(byte, Relaxed));
}

pub fn run(fixed: bool) -> Ending {
    let ring = Object::channel(SHARED.as_ptr() as u32, Name::Static("samples"), DEPTH.into(), 1);
    let id = Tracer::current().map(|tracer| tracer.create(ring));
    spawn("filter", move || {
        let get = Tracer::current().zip(id).map(|(tracer, id)| tracer.point(Spec::get(id)));
        loop {
            let read = SHARED[READ].load(Relaxed);
            if read == SHARED[WRITTEN].load(Acquire) {
                sleep_ticks(5);
                continue;
            }
            core::hint::black_box(slot(read).load(Relaxed));
            get.into_iter().for_each(|get| get.record(0, 0));
            SHARED[READ].store(read.wrapping_add(1), Release);
        }
    });
    let put = Tracer::current().zip(id).map(|(tracer, id)| tracer.point(Spec::put(id)));
    set_label(b"idle", fixed);
    loop {
        for sample in 0..40 {
            let written = SHARED[WRITTEN].load(Relaxed);
            if written.wrapping_sub(SHARED[READ].load(Acquire)) < DEPTH {
                slot(written).store(sample, Relaxed);
                put.into_iter().for_each(|put| put.record(0, 0));
                SHARED[WRITTEN].store(written.wrapping_add(1), Release);
            }
            sleep_ticks(10);
        }
        set_label(b"charging", fixed);
    }
}
