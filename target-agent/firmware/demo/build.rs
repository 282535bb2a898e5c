//! Links with cortex-m-rt's and defmt's scripts, and builds the program that the tour loads.

fn main() {
    embed::programs(&["tour-dsp"]);
    println!("cargo::rustc-link-arg-bin=tour=-Tdefmt.x");
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rerun-if-changed=build.rs");
}
