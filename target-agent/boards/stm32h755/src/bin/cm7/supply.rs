//! Tells the chip how its cores are powered, which it accepts once after each power-up.

use stm32h755::{PWR_CSR1, PWR_CSR1_ACTVOSRDY};

#[cfg(any(all(feature = "smps", feature = "ldo"), not(any(feature = "smps", feature = "ldo"))))]
compile_error!(
    "say how the board powers the cores: `--features smps` for a NUCLEO-H755ZI-Q as it is shipped, \
     or `--features ldo`. Check its schematic, since the wrong one locks the board."
);

const PWR_CR3: usize = 0x5802_480c;
const PWR_CR3_LDOEN: u32 = 1 << 1;
const PWR_CR3_SMPSEN: u32 = 1 << 2;

/// Both regulators are on at power-up.
const UNUSED: u32 = if cfg!(feature = "smps") { PWR_CR3_LDOEN } else { PWR_CR3_SMPSEN };

/// cortex-m-rt calls it before it writes to RAM.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __pre_init() {
    core::arch::naked_asm!(
        "ldr r0, ={control}", "ldr r1, [r0]", "bic r1, r1, #{unused}", "str r1, [r0]",
        "ldr r0, ={status}",
        "2: ldr r1, [r0]", "tst r1, #{ready}", "beq 2b",
        "bx lr",
        control = const PWR_CR3, unused = const UNUSED,
        status = const PWR_CSR1, ready = const PWR_CSR1_ACTVOSRDY,
    )
}
