//! The instructions are as LLVM's assembler encodes them.

use ipcscope_model::stack::End;

use super::bare::{run_to_mret, undo_prologue};
use super::code::{MRET, Op, Place, decode};
use super::{RA, S0, SP, ZERO};
use crate::unwind::Registers;
use crate::unwind::stack::Stack;

const START: u32 = 0x8000_0000;

/// Each word holds its own address.
struct Addresses;

impl Stack for Addresses {
    fn word(&mut self, address: u32) -> Result<u32, End> {
        Ok(address)
    }
}

/// `instructions`, one after another from `START`.
fn program(instructions: &[u32]) -> impl Fn(u32) -> Option<(Op, u32)> + use<> {
    let halves = |&code: &u32| {
        [code as u16, (code >> 16) as u16].into_iter().take(if code & 3 == 3 { 2 } else { 1 })
    };
    let halves = Vec::from_iter(instructions.iter().flat_map(halves));
    move |address| decode(|at| halves.get(at.wrapping_sub(START) as usize / 2).copied(), address)
}

fn stopped_at(offset: u32, sp: u32) -> Registers {
    let mut general = [None; _];
    (general[SP], general[RA]) = (Some(sp), Some(0xaa));
    Registers { general, pc: Some(START + offset), mepc: Some(0xbb), ..Registers::default() }
}

#[test]
fn each_form_of_immediate_is_put_together() {
    let place = |base, offset: i32, size| Place { base, offset: offset as u32, size };
    let set = |to, base, offset: i32| Op::Set { to, base, offset: offset as u32 };
    let jump = |link, by| Op::Jump { link, base: ZERO, offset: START.wrapping_add_signed(by) };
    for (text, code, op) in [
        ("lw a0, -8(s1)", 0xff84_a503, Op::Load { to: 10, place: place(9, -8, 4) }),
        ("lhu t3, 6(a2)", 0x0066_5e03, Op::Load { to: 28, place: place(12, 6, 2) }),
        ("sb t1, -1366(a4)", 0xaa67_0523, Op::Store { from: 6, place: place(14, -1366, 1) }),
        ("sw ra, 1364(sp)", 0x5411_2a23, Op::Store { from: RA, place: place(SP, 1364, 4) }),
        ("c.lw a5, 84(a1)", 0x49fc, Op::Load { to: 15, place: place(11, 84, 4) }),
        ("c.sw a3, 44(s0)", 0xd454, Op::Store { from: 13, place: place(S0, 44, 4) }),
        ("c.lwsp ra, 172(sp)", 0x50ba, Op::Load { to: RA, place: place(SP, 172, 4) }),
        ("c.swsp s2, 84(sp)", 0xcaca, Op::Store { from: 18, place: place(SP, 84, 4) }),
        ("amoadd.w a0, a1, (a2)", 0x00b6_252f, Op::Store { from: 11, place: place(12, 0, 4) }),
        ("c.addi sp, -16", 0x1141, set(SP, SP, -16)),
        ("c.addi16sp sp, -336", 0x714d, set(SP, SP, -336)),
        ("c.addi16sp sp, 160", 0x610d, set(SP, SP, 160)),
        ("addi sp, sp, -2032", 0x8101_0113, set(SP, SP, -2032)),
        ("c.li a1, -3", 0x55f5, set(11, ZERO, -3)),
        ("c.lui a2, 0xfffe1", 0x7605, set(12, ZERO, -0x1_f000)),
        ("c.mv s0, a0", 0x842a, set(S0, 10, 0)),
        ("auipc ra, 0xfffff", 0xffff_f097, set(RA, ZERO, 0x7fff_f000)),
        ("jalr 12(ra)", 0x00c0_80e7, Op::Jump { link: RA, base: RA, offset: 12 }),
        ("c.jalr a3", 0x9682, Op::Jump { link: RA, base: 13, offset: 0 }),
        ("ret", 0x8082, Op::Jump { link: ZERO, base: RA, offset: 0 }),
        ("c.jal .-1366", 0x346d, jump(RA, -1366)),
        ("c.j .+682", 0xa46d, jump(ZERO, 682)),
        ("jal .+0x5a5a4", 0x5a45_a0ef, jump(RA, 0x5a5a4)),
        ("j .-0x5a5a6", 0xa5ba_506f, jump(ZERO, -0x5a5a6)),
        ("csrw mepc, t0", 0x3412_9073, Op::Swap { to: ZERO, csr: 0x341, from: 5 }),
        ("csrr t1, mcause", 0x3420_2373, Op::Read { to: 6, csr: 0x342 }),
        ("c.add sp, a0", 0x912a, Op::Other { to: SP }),
        ("c.and a0, a1", 0x8d6d, Op::Other { to: 10 }),
        ("beq t0, t1, .+8", 0x0062_8463, Op::Other { to: ZERO }),
        ("c.ebreak", 0x9002, Op::Other { to: ZERO }),
    ] {
        assert_eq!(program(&[code])(START).unwrap().0, op, "{text}");
    }
}

#[test]
fn a_traps_entry_is_left_from_before_its_frame_is_made_and_from_after() {
    // addi sp, sp, -336; sw ra, 1364(sp); jalr a3; lw ra, 1364(sp); addi sp, sp, 160; mret
    let entry = program(&[0x714d, 0x5411_2a23, 0x9682, 0x5541_2083, 0x610d, MRET]);
    let leave = |offset, sp| {
        let left = run_to_mret(&entry, stopped_at(offset, sp), &mut Addresses).unwrap();
        [left.general[SP], left.general[RA], left.mepc].map(Option::unwrap)
    };
    assert_eq!(leave(0, 1336), [1160, 0xaa, 0xbb]);
    assert_eq!(leave(8, 1000), [1160, 1000 + 1364, 0xbb]);
}

#[test]
fn code_that_returns_loops_or_ends_is_no_traps_entry() {
    let (ret, jump_to_itself, nop) = (0x8082, 0xa001, 0x0001);
    for code in [&[ret, MRET][..], &[jump_to_itself, MRET], &[nop]] {
        let left = run_to_mret(&program(code), stopped_at(0, 1000), &mut Addresses);
        assert_eq!(left, Err(End::NoUnwindInfo));
    }
}

#[test]
fn a_function_with_no_frame_information_is_left_by_its_prologue() {
    // addi sp, sp, -2032; sw ra, 1364(sp); addi sp, sp, -16; addi sp, sp, 160; ret; add sp, sp, a0
    let function = program(&[0x8101_0113, 0x5411_2a23, 0x1141, 0x610d, 0x8082, 0x912a]);
    let leave = |offset| {
        let registers = stopped_at(offset, 1000);
        let left = undo_prologue(&function, START..START + offset, &registers, &mut Addresses)?;
        Ok([SP, RA].map(|register| left.general[register].unwrap()))
    };
    assert_eq!(leave(4), Ok([3032, 0xaa]));
    assert_eq!(leave(14), Ok([3048, 1016 + 1364]));
    assert_eq!(leave(16), Err(End::NoUnwindInfo));
}
