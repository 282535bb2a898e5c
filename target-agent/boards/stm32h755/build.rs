//! Links each image with cortex-m-rt's script, which includes the `memory.x` beside its source.

fn main() {
    let folder = env!("CARGO_MANIFEST_DIR");
    println!("cargo::rustc-link-search={folder}");
    println!("cargo::rerun-if-changed=sram4.x");
    for image in ["cm7", "cm4"] {
        println!("cargo::rustc-link-arg-bin={image}=-L{folder}/src/bin/{image}");
        println!("cargo::rerun-if-changed=src/bin/{image}/memory.x");
    }
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
}
