fn main() {
    // QuickJS recurses on this stack; `engine::STACK_LIMIT` stays below it.
    println!("cargo::rustc-link-arg=-zstack-size=2097152");
    println!("cargo::rerun-if-changed=build.rs");
}
