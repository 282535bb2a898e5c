//! The same traps under gdb, which runs an emulator of its own over a pipe.

use std::process::{Command, Stdio};

use ipcscope_model::stack::Row;

use super::run;
use crate::support::{Chip, success, unoptimised_elf};

const QEMU_OPTIONS: &str = "-nodefaults -display none -S -gdb stdio";
const EXCEPTION: &str = "<signal handler called>";

/// Debian's name for a gdb that knows other processors. Elsewhere the plain one does.
fn gdb() -> Command {
    let is_installed = Command::new("gdb-multiarch").arg("--version").output().is_ok();
    Command::new(if is_installed { "gdb-multiarch" } else { "gdb" })
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

/// Each frame's file and line, after the commands that `stop` the firmware.
fn gdbs_backtrace(chip: Chip, elf: &str, order: &str, stop: &[&str]) -> Vec<String> {
    let order = u16::from_le_bytes(order.as_bytes().try_into().unwrap());
    let qemu =
        chip.pick("qemu-system-arm -M mps2-an521", "qemu-system-riscv32 -M virt -smp 4 -bios none");
    let start: [String; _] = [
        "set language c".into(),
        "set backtrace past-main on".into(),
        "set print frame-arguments none".into(),
        format!("target remote | exec {qemu} {QEMU_OPTIONS} -kernel '{elf}'"),
        "tbreak *main".into(),
        "continue".into(),
        format!("set {{short}} &ORDER = {order}"),
    ];
    // The last command gives the exit status, and QEMU may end before it answers `kill`.
    let commands = start.iter().map(String::as_str).chain(stop.iter().copied()).chain([
        "backtrace",
        "kill",
        "echo",
    ]);
    let commands = commands.flat_map(|command| ["-ex", command]);
    let (output, _) =
        success(gdb().args(["-batch", "-nx", elf]).args(commands).stdin(Stdio::null()));
    let frames = output.lines().filter(|line| line.starts_with('#'));
    let place = |line: &str| match line.rsplit_once(" at ") {
        Some((_, place)) => file_name(place).to_owned(),
        None if line.contains(EXCEPTION) => EXCEPTION.into(),
        None => "no line".into(),
    };
    frames.map(place).collect()
}

/// Each row's file and line.
fn our_backtrace(chip: Chip, elf: &str, order: &str) -> Vec<String> {
    let place = |row: &Row| match row {
        Row::Frame(frame) if frame.line == 0 => "no line".into(),
        Row::Frame(frame) => format!("{}:{}", file_name(&frame.file), frame.line),
        _ => EXCEPTION.into(),
    };
    run(chip, elf, order).0.backtrace.unwrap().rows.iter().map(place).collect()
}

pub fn backtraces_agree_with_gdbs_frame_for_frame(chip: Chip) {
    match chip {
        Chip::Arm => {
            [chip.elf("traps"), unoptimised_elf("traps")].iter().for_each(|elf| agree_on_arm(elf))
        }
        Chip::Riscv => agree_on_riscv(&chip.elf("traps")),
    }
}

fn agree_on_arm(elf: &str) {
    let (fault, panic) = ("break *HardFault", "break an521::trap::panic");
    for (order, handler) in [("w-", fault), ("wi", fault), ("l-", panic), ("pi", panic)] {
        let gdbs = gdbs_backtrace(Chip::Arm, elf, order, &[handler, "continue"]);
        assert_eq!(our_backtrace(Chip::Arm, elf, order), gdbs[1..], "{order} in {elf}");
    }
}

/// gdb does not cross a trap's frame. So it stops the hart at the trap's entry, and puts it back at mepc.
fn agree_on_riscv(elf: &str) {
    // Neither trap needs the board's own interrupts, which would also stop there.
    let at_trap = [
        "tbreak traps::obey",
        "continue",
        "set $mie = 0",
        "break *_start_trap thread 1",
        "continue",
        "set $pc = $mepc",
    ];
    let at_panic = ["break virt::trap::panic", "continue"];
    for (order, stop, handlers) in
        [("w-", &at_trap[..], 0), ("wi", &at_trap, 0), ("l-", &at_panic, 1)]
    {
        let ours = our_backtrace(Chip::Riscv, elf, order);
        let outermost = ours.rsplit(|row| row == EXCEPTION).next().unwrap();
        let gdbs = gdbs_backtrace(Chip::Riscv, elf, order, stop);
        // It also takes a stale ra for a call from the start-up code.
        assert_eq!(outermost, &gdbs[handlers..gdbs.len() - 1], "{order}");
    }
}
