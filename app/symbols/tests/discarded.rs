//! The debug information of a function that the linker has discarded describes no address.

use std::path::Path;
use std::process::Command;

use ipcscope_symbols::Elf;

/// `live` is on line 3, and `dead` is long enough to lie over it.
fn linked_at(address: u32) -> Elf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("discarded-{address}"));
    let (version, body) = (ipcscope_wire::VERSION, "_IPCSCOPE_RTT++;\n".repeat(200));
    let source = format!(
        "const int _IPCSCOPE_LAYOUT = {version};\nvolatile int _IPCSCOPE_RTT;
        void live(void) {{ for (;;) _IPCSCOPE_RTT++; }}
        void dead(void) {{ {body} }}"
    );
    std::fs::create_dir_all(&folder).and(std::fs::write(folder.join("a.c"), source)).unwrap();
    let mut gcc = Command::new("arm-none-eabi-gcc");
    gcc.args(["-mcpu=cortex-m4", "-nostdlib", "-g", "-ffunction-sections", "a.c", "-o", "a"]);
    gcc.arg(format!("-Wl,--gc-sections,-e,live,-u,_IPCSCOPE_LAYOUT,-Ttext={address:#x}"));
    assert!(gcc.current_dir(&folder).status().unwrap().success());
    Elf::parse(&std::fs::read(folder.join("a")).unwrap()).unwrap()
}

#[test]
fn wherever_the_code_starts() {
    for start in [0, 0x100, 0x1000_0000] {
        let elf = linked_at(start);
        for address in elf.symbol("live").unwrap().range().step_by(2) {
            let [frame] = &elf.frames(address)[..] else { panic!("{address:#x}") };
            let place = (frame.place.function.as_deref(), frame.place.line);
            assert_eq!(place, (Some("live"), 3), "{address:#x}");
        }
        assert_eq!(elf.frames(0x80), []);
        assert_eq!(elf.frames(0).is_empty(), start != 0);
    }
}
