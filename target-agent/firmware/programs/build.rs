//! Links each program for the second image's memory.

fn main() {
    println!("cargo::rustc-link-arg-bins=--defsym=SECOND_IMAGE=1");
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rerun-if-changed=build.rs");
}
