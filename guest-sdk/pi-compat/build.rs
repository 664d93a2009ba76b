fn main() {
    // QuickJS recurses on this stack; `engine::STACK_LIMIT` stays below it.
    println!("cargo::rustc-link-arg=-zstack-size=2097152");
    for function in ["gettimeofday", "clock_gettime", "localtime_r"] {
        println!("cargo::rustc-link-arg=--wrap={function}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
