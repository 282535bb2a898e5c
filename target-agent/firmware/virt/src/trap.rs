//! Panics and faults: each is recorded and broadcast, and stops only the hart that it happened on.
#![allow(unsafe_code)]

use core::panic::PanicInfo;

use ipcscope_agent::Tracer;
use riscv_rt::TrapFrame;

use crate::stack::GUARD;
use crate::{ipc, register};

/// riscv-rt's `TrapFrame`, then mepc, mcause, a spare word and sp.
const FRAME: usize = 80;
/// From this far above the guard, a trap is taken in the reserve. A handler's frames need the room.
const MARGIN: usize = 1024;

/// As riscv-rt's own entry, with two additions. It saves mepc and mcause, so that the backtrace of a
/// fault in an interrupt's handler goes on to what that interrupted. And it moves to the stack's
/// reserve if sp is in or near the guard, where each trap would only cause another.
#[unsafe(naked)]
#[unsafe(export_name = "_start_trap")]
unsafe extern "C" fn enter_trap() {
    macro_rules! each_register {
        ($instruction:literal) => {
            concat!(
                ".set .Loffset, 0\n",
                ".irp register, ra, t0, t1, t2, t3, t4, t5, t6, a0, a1, a2, a3, a4, a5, a6, a7\n",
                $instruction,
                " \\register, .Loffset(sp)\n.set .Loffset, .Loffset + 4\n.endr",
            )
        };
    }
    core::arch::naked_asm!(
        "csrw mscratch, t0",
        "sub t0, sp, tp", "srli t0, t0, {margin_bits}", "sltiu t0, t0, {margins}", "bnez t0, 3f",
        "mv t0, sp",
        "2: sw sp, -4(t0)", "addi sp, t0, -{frame}", "csrr t0, mscratch",
        each_register!("sw"),
        "csrr t0, mepc", "sw t0, 64(sp)", "csrr t0, mcause", "sw t0, 68(sp)",
        "mv a0, sp", "call _start_trap_rust",
        "lw t0, 64(sp)", "csrw mepc, t0", "lw t0, 68(sp)", "csrw mcause, t0",
        each_register!("lw"),
        "lw sp, {frame} - 4(sp)",
        "mret",
        "3: mv t0, tp", "j 2b",
        frame = const FRAME,
        margin_bits = const MARGIN.ilog2(),
        margins = const GUARD / MARGIN + 1,
    )
}

#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn fault(frame: &TrapFrame) -> ! {
    if let Some(tracer) = Tracer::current() {
        // SAFETY: this hart is in its handler, whose entry has just saved the frame.
        unsafe { tracer.fault(core::ptr::from_ref(frame).cast()) };
    }
    park()
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    register::enable_only(0);
    if let Some(tracer) = Tracer::current() {
        tracer.panic(info);
    }
    park()
}

fn park() -> ! {
    ipc::runtime().into_iter().for_each(|runtime| runtime.broadcast_trap());
    // A pending interrupt ends a `wfi` even when it is masked.
    register::enable_only(0);
    loop {
        register::wfi();
    }
}
