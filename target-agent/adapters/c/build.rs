//! Sets `cfg(thumb1)` for the cores that lack the full instruction set.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(thumb1)");
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("thumbv6m")) {
        println!("cargo::rustc-cfg=thumb1");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
