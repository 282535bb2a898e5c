//! Sets `cfg(thumb2)` for Cortex-M cores with the full instruction set and fault registers, and
//! `cfg(armv8m)` for those with stack limits.

fn main() {
    let target = std::env::var("TARGET").unwrap_or_default();
    if target.starts_with("thumbv7") && target.contains("m-") || target.starts_with("thumbv8m.main")
    {
        println!("cargo::rustc-cfg=thumb2");
    }
    println!("cargo::rustc-check-cfg=cfg(armv8m)");
    if target.starts_with("thumbv8m") {
        println!("cargo::rustc-cfg=armv8m");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
