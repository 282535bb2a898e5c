use bytemuck::Zeroable;
use ipcscope_model::stack::{Access, Backtrace, End, Instruction, THUMB_STATE};
use ipcscope_wire::tables::RiscvFault;

use super::*;

fn core(cfsr: u32, hfsr: u32, sfsr: u32) -> CortexMFault {
    let (bfar, mmfar, sfar) = (0x7000_0000, 4, 0x3000_0000);
    let (frame, frame_address) = ([0, 0, 0, 0, 0, 0, 0x1000, THUMB_STATE], 0x2000_0100);
    CortexMFault { cfsr, hfsr, sfsr, bfar, mmfar, sfar, frame, frame_address, ..Zeroable::zeroed() }
}

fn tell(core: CortexMFault, instruction: Option<Instruction>) -> String {
    tell_of(FaultRegisters::CortexM(core), instruction)
}

fn tell_of_hart(mcause: u32, mtval: u32, instruction: Option<Instruction>) -> String {
    let hart = RiscvFault { mcause, mtval, mepc: 0x1000, ..Zeroable::zeroed() };
    tell_of(FaultRegisters::Riscv(hart), instruction)
}

fn tell_of(core: FaultRegisters, instruction: Option<Instruction>) -> String {
    let trap = (&tables::Trap::zeroed()).into();
    let backtrace = Backtrace { rows: Vec::new(), end: End::Entry };
    let note = Explanation { trap, backtrace, instruction, region: None };
    let place = Place { file: "a.rs".into(), line: 7, function: Some("a::f".into()) };
    let account = Account::of_fault(&core, &core.fault(instruction), Some(&note));
    account.sentence("it", Some(&place), None, 0)
}

#[test]
fn an_address_is_given_only_when_the_core_says_it_is_valid() {
    let cause = |cfsr, sfsr| FaultRegisters::CortexM(core(cfsr, 0, sfsr)).fault(None).to_string();
    assert_eq!(cause(0x8200, 0), "bus fault at address 0x70000000");
    assert_eq!(cause(0x0200, 0), "bus fault");
    assert_eq!(cause(0x0082, 0), "memory protection fault at address 0x00000004");
    assert_eq!(cause(0, 0x48), "security fault at address 0x30000000");
    assert_eq!(cause(0, 0), "hard fault");
}

#[test]
fn every_bit_that_names_a_cause_has_words_of_its_own() {
    let cfsr = [0, 1, 3, 4, 5, 8, 9, 10, 11, 12, 13, 16, 17, 18, 19, 20, 24, 25];
    let cores = (cfsr.map(|bit| core(1 << bit, 0, 0)).into_iter())
        .chain([1, 31, 30].map(|bit| core(0, 1 << bit, 0)))
        .chain([0, 1, 2, 3, 4, 5, 7].map(|bit| core(0, 0, 1 << bit)));
    let sentences: std::collections::HashSet<_> = cores.map(|core| tell(core, None)).collect();
    assert_eq!(sentences.len(), 28, "{sentences:#?}");
}

#[test]
fn an_imprecise_fault_blames_no_instruction() {
    let load = Access { is_write: false, address: Some(8), is_unaligned: false };
    assert_eq!(
        tell(core(0x400, 0, 0), Some(Instruction::Access(load))),
        "it stopped shortly before f() at a.rs:7: bus fault on an earlier store, so the line is approximate"
    );
}

#[test]
fn a_bare_hard_fault_is_inferred_from_its_instruction() {
    let store = Access { is_write: true, address: Some(0x2000_0002), is_unaligned: true };
    let bare = core(0, 0, 0);
    assert_eq!(
        tell(bare, Some(Instruction::Access(store))),
        "it wrote to the unaligned address 0x2000_0002 in f() at a.rs:7 (inferred, as the core gives no cause)"
    );
    assert_eq!(
        tell(CortexMFault { frame: [0; 8], ..bare }, Some(Instruction::Absent)),
        "it jumped without the Thumb bit to 0x0000_0000 from f() at a.rs:7"
    );
    assert_eq!(tell(bare, None), "it stopped in f() at a.rs:7: hard fault");
}

#[test]
fn a_lock_up_gives_what_the_fault_registers_hold() {
    let tell = |cfsr| Account::of_lock_up(&core(cfsr, 0, 0)).sentence("it", None, None, 0);
    let end = "and no fault handler could run to its end";
    assert_eq!(tell(1 << 20), format!("it locked up: stack overflow, {end}"));
    assert_eq!(tell(0), format!("it locked up: a fault, {end}"));
}

#[test]
fn a_function_goes_by_its_last_name() {
    assert_eq!(short_name("<a::B<fn() -> u8> as c::D>::mix::{{closure}}"), "mix()");
    assert_eq!(short_name("app::__cortex_m_rt_main"), "main()");
    assert_eq!(short_name("dsp::Mixer::mix(short*, std::size_t)"), "mix()");
    assert_eq!(short_name("{closure#0}"), "a closure");
}

#[test]
fn each_mcause_is_told_with_what_mtval_and_mepc_mean_for_it() {
    for (mcause, words) in [
        (0, "jumped to the unaligned address 0x0000_2002 in f() at a.rs:7"),
        (1, "jumped to 0x0000_1000 from f() at a.rs:7 (access fault on an instruction fetch)"),
        (2, "ran an undefined instruction in f() at a.rs:7"),
        (4, "read from the unaligned address 0x0000_2002 in f() at a.rs:7"),
        (6, "wrote to the unaligned address 0x0000_2002 in f() at a.rs:7"),
        (8, "ran an `ecall` that nothing serves in f() at a.rs:7"),
        (13, "read from 0x0000_2002 in f() at a.rs:7 (page fault)"),
        (19, "stopped in f() at a.rs:7: unhandled hardware error"),
        (24, "stopped in f() at a.rs:7: unhandled exception 24"),
        (0x8000_0005, "stopped in f() at a.rs:7: unhandled interrupt 5"),
        // With a CLIC's previous mode and enable bit.
        (0x3800_0007, "wrote to 0x0000_2002 in f() at a.rs:7 (access fault)"),
    ] {
        assert_eq!(tell_of_hart(mcause, 0x2002, None), format!("it {words}"));
    }
}

#[test]
fn an_mtval_of_zero_is_not_taken_for_a_null_pointer() {
    let load = Access { is_write: false, address: Some(8), is_unaligned: false };
    let (known, unknown) =
        (tell_of_hart(5, 0, Some(Instruction::Access(load))), tell_of_hart(5, 0, None));
    assert!(known.starts_with("it read from 0x0000_0008 in"), "{known}");
    assert!(unknown.starts_with("it read from a bad address in"), "{unknown}");
}
