//! The crystal drives the reference clock, and through the PLL the cores.

use ipcscope_ports::Register;

use crate::Map;

/// As on a Pico and a Pico 2.
pub const CRYSTAL_MHZ: u32 = 12;
/// The rate of both cores.
pub const HZ: u32 = CRYSTAL_MHZ * 1_000_000 * FEEDBACK / (POST_DIVIDERS[0] * POST_DIVIDERS[1]);

const FEEDBACK: u32 = 125;
const POST_DIVIDERS: [u32; 2] = [6, 2];

/// Starts the clocks. A boot ROM may have left them divided, or on another PLL.
///
/// # Safety
/// `map` must be this chip's, and nothing may rely on the clocks yet.
pub unsafe fn start_clocks(map: &Map) {
    const CLOCKS_CLK_REF_CTRL_OFFSET: usize = 0x30;
    const CLOCKS_CLK_REF_DIV_OFFSET: usize = 0x34;
    const CLOCKS_CLK_REF_SELECTED_OFFSET: usize = 0x38;
    const CLOCKS_CLK_SYS_CTRL_OFFSET: usize = 0x3c;
    const CLOCKS_CLK_SYS_DIV_OFFSET: usize = 0x40;
    const CLOCKS_CLK_SYS_SELECTED_OFFSET: usize = 0x44;
    const CLOCKS_CLK_REF_CTRL_SRC_VALUE_XOSC_CLKSRC: u32 = 2;
    const CLOCKS_CLK_SYS_CTRL_SRC_BITS: u32 = 1;
    const CLOCKS_CLK_SYS_CTRL_SRC_VALUE_CLK_REF: u32 = 0;
    const CLOCKS_CLK_SYS_CTRL_SRC_VALUE_CLKSRC_CLK_SYS_AUX: u32 = 1;
    const CLOCKS_CLK_SYS_CTRL_AUXSRC_VALUE_CLKSRC_PLL_SYS: u32 = 0;
    let at = |offset| Register(map.clocks_base + offset);
    let (system, system_source) =
        (at(CLOCKS_CLK_SYS_CTRL_OFFSET), at(CLOCKS_CLK_SYS_SELECTED_OFFSET));
    let undivided = 1 << map.clocks_clk_sys_div_int_lsb;
    // SAFETY: the caller's promise.
    unsafe {
        start_crystal(map);
        // The cores run from the reference clock while the PLL and its selector change.
        system.clear_alias().write(CLOCKS_CLK_SYS_CTRL_SRC_BITS);
        system_source.wait_for(1 << CLOCKS_CLK_SYS_CTRL_SRC_VALUE_CLK_REF);
        at(CLOCKS_CLK_REF_CTRL_OFFSET).write(CLOCKS_CLK_REF_CTRL_SRC_VALUE_XOSC_CLKSRC);
        at(CLOCKS_CLK_REF_SELECTED_OFFSET).wait_for(1 << CLOCKS_CLK_REF_CTRL_SRC_VALUE_XOSC_CLKSRC);
        at(CLOCKS_CLK_REF_DIV_OFFSET).write(undivided);
        at(CLOCKS_CLK_SYS_DIV_OFFSET).write(undivided);

        start_pll(map);
        system.write(CLOCKS_CLK_SYS_CTRL_AUXSRC_VALUE_CLKSRC_PLL_SYS);
        system.set_alias().write(CLOCKS_CLK_SYS_CTRL_SRC_VALUE_CLKSRC_CLK_SYS_AUX);
        system_source.wait_for(1 << CLOCKS_CLK_SYS_CTRL_SRC_VALUE_CLKSRC_CLK_SYS_AUX);
    }
}

unsafe fn start_crystal(map: &Map) {
    const XOSC_CTRL_OFFSET: usize = 0x00;
    const XOSC_STATUS_OFFSET: usize = 0x04;
    const XOSC_STARTUP_OFFSET: usize = 0x0c;
    const XOSC_CTRL_FREQ_RANGE_VALUE_1_15MHZ: u32 = 0xaa0;
    const XOSC_CTRL_ENABLE_VALUE_ENABLE: u32 = 0xfab;
    const XOSC_CTRL_ENABLE_LSB: u32 = 12;
    const XOSC_STATUS_STABLE_BITS: u32 = 1 << 31;
    /// In units of 256 cycles. Some boards' crystals are slow to start.
    const TEN_MILLISECONDS: u32 = CRYSTAL_MHZ * 10_000 / 256;
    let at = |offset| Register(map.xosc_base + offset);
    let enable = XOSC_CTRL_ENABLE_VALUE_ENABLE << XOSC_CTRL_ENABLE_LSB;
    // SAFETY: promised to `start_clocks`.
    unsafe {
        at(XOSC_CTRL_OFFSET).write(XOSC_CTRL_FREQ_RANGE_VALUE_1_15MHZ);
        at(XOSC_STARTUP_OFFSET).write(TEN_MILLISECONDS);
        at(XOSC_CTRL_OFFSET).write(XOSC_CTRL_FREQ_RANGE_VALUE_1_15MHZ | enable);
        at(XOSC_STATUS_OFFSET).wait_for(XOSC_STATUS_STABLE_BITS);
    }
}

unsafe fn start_pll(map: &Map) {
    const RESETS_RESET_DONE_OFFSET: usize = 0x08;
    const PLL_CS_OFFSET: usize = 0x00;
    const PLL_PWR_OFFSET: usize = 0x04;
    const PLL_FBDIV_INT_OFFSET: usize = 0x08;
    const PLL_PRIM_OFFSET: usize = 0x0c;
    const PLL_CS_LOCK_BITS: u32 = 1 << 31;
    const PLL_PWR_PD_BITS: u32 = 1;
    const PLL_PWR_POSTDIVPD_BITS: u32 = 1 << 3;
    const PLL_PWR_VCOPD_BITS: u32 = 1 << 5;
    const PLL_PRIM_POSTDIV1_LSB: u32 = 16;
    const PLL_PRIM_POSTDIV2_LSB: u32 = 12;
    const REFERENCE_DIVIDER: u32 = 1;
    let (resets, pll) = (Register(map.resets_base), map.resets_reset_pll_sys_bits);
    let at = |offset| Register(map.pll_sys_base + offset);
    let [first, second] = POST_DIVIDERS;
    // SAFETY: promised to `start_clocks`, which has moved the cores off the PLL.
    unsafe {
        resets.set_alias().write(pll);
        resets.clear_alias().write(pll);
        Register(map.resets_base + RESETS_RESET_DONE_OFFSET).wait_for(pll);
        at(PLL_CS_OFFSET).write(REFERENCE_DIVIDER);
        at(PLL_FBDIV_INT_OFFSET).write(FEEDBACK);
        at(PLL_PWR_OFFSET).clear_alias().write(PLL_PWR_PD_BITS | PLL_PWR_VCOPD_BITS);
        at(PLL_CS_OFFSET).wait_for(PLL_CS_LOCK_BITS);
        at(PLL_PRIM_OFFSET).write(first << PLL_PRIM_POSTDIV1_LSB | second << PLL_PRIM_POSTDIV2_LSB);
        at(PLL_PWR_OFFSET).clear_alias().write(PLL_PWR_POSTDIVPD_BITS);
    }
}
