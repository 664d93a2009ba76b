//! Feeds a parser damaged input: a few seeded mutations in a test, and libFuzzer's under `scripts/fuzz`.

/// Gives `check` the seeds and inputs made from them. It fails the test by panicking.
#[cfg(not(fuzzing))]
pub fn fuzz(seeds: &[impl AsRef<[u8]>], check: fn(&[u8])) {
    const MUTATIONS: usize = 1000;
    seeds.iter().for_each(|seed| check(seed.as_ref()));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..MUTATIONS {
        let mut input = seeds[random.usize(..seeds.len())].as_ref().to_vec();
        for _ in 0..random.usize(1..4) {
            let donor = seeds[random.usize(..seeds.len())].as_ref();
            let [cut, graft] = [input.len(), donor.len()].map(|length| {
                let start = random.usize(..=length);
                start..length.min(start + random.usize(..12))
            });
            let noise = random.bool().then(|| random.u8(..));
            input.splice(cut, donor[graft].iter().copied().chain(noise));
        }
        let passed = std::panic::catch_unwind(|| check(&input)).is_ok();
        assert!(passed, "on b\"{}\"", input.escape_ascii());
    }
}

/// Hands `check` to libFuzzer, which ends the process. `FUZZ_CORPUS` is its folder, and `FUZZ_SECONDS` its time.
#[cfg(fuzzing)]
#[expect(unsafe_code, reason = "libFuzzer's C interface")]
pub fn fuzz(seeds: &[impl AsRef<[u8]>], check: fn(&[u8])) {
    use std::ffi::{CString, c_char, c_int};
    use std::sync::OnceLock;

    type Callback = extern "C" fn(*const u8, usize) -> c_int;
    unsafe extern "C" {
        fn LLVMFuzzerRunDriver(count: &mut c_int, words: &mut *const *const c_char, run: Callback);
    }
    static CHECK: OnceLock<fn(&[u8])> = OnceLock::new();
    // A panic cannot leave this function, so it aborts, and libFuzzer saves the input.
    extern "C" fn run(start: *const u8, length: usize) -> c_int {
        // SAFETY: libFuzzer passes a buffer of that length, which lasts for the call.
        CHECK.get().unwrap()(unsafe { std::slice::from_raw_parts(start, length) });
        0
    }

    CHECK.set(check).unwrap();
    let [corpus, seconds] =
        ["FUZZ_CORPUS", "FUZZ_SECONDS"].map(|name| std::env::var(name).unwrap());
    for (number, seed) in seeds.iter().enumerate() {
        std::fs::write(format!("{corpus}/seed-{number}"), seed).unwrap();
    }
    let words = [
        "fuzz".into(),
        "-timeout=10".into(),
        format!("-max_total_time={seconds}"),
        format!("-artifact_prefix={corpus}-"),
        corpus,
    ];
    let words = words.map(|word| CString::new(word).unwrap());
    let pointers = words.each_ref().map(|word| word.as_ptr());
    // SAFETY: the words end in NUL, and outlive the call.
    unsafe { LLVMFuzzerRunDriver(&mut (words.len() as c_int), &mut pointers.as_ptr(), run) }
}
