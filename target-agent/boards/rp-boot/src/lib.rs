//! What a HAL would do first on an RP2040 or an RP2350. The two differ only in a [`Map`].
//! Registers have the names that pico-sdk's headers use.
#![no_std]

mod clocks;
mod cores;

pub use clocks::{CRYSTAL_MHZ, HZ, start_clocks};
pub use cores::{launch_core1, reset_core1};

/// Where a chip has what both have.
#[allow(missing_docs, reason = "each is pico-sdk's constant of that name")]
pub struct Map {
    pub clocks_base: usize,
    pub pll_sys_base: usize,
    pub psm_base: usize,
    pub resets_base: usize,
    pub xosc_base: usize,
    pub clocks_clk_sys_div_int_lsb: u32,
    pub psm_frce_off_proc1_bits: u32,
    pub resets_reset_pll_sys_bits: u32,
}
