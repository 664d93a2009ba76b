//! The C library's clocks as QuickJS gets them: `build.rs` has the linker send its calls here.
#![expect(unsafe_code, reason = "the C library's interface")]

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::c_void;

use crate::bindings::pinfold::extension::host;

/// Offsets change only on the quarter of an hour.
const QUARTER: i64 = 900;

thread_local! {
    static READINGS: Cell<u32> = const { Cell::new(0) };
    static OFFSETS: RefCell<BTreeMap<i64, i64>> = const { RefCell::new(BTreeMap::new()) };
}

unsafe extern "C" {
    fn __real_gettimeofday(time: *mut c_void, zone: *mut c_void) -> i32;
    fn __real_clock_gettime(clock: *const c_void, time: *mut c_void) -> i32;
    fn gmtime_r(time: *const i64, parts: *mut [i32; 10]) -> *mut [i32; 10];
}

/// How often the time or the time zone has been looked at.
pub fn readings() -> u32 {
    READINGS.get()
}

fn count() {
    READINGS.set(READINGS.get().wrapping_add(1));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_gettimeofday(time: *mut c_void, zone: *mut c_void) -> i32 {
    count();
    // SAFETY: the caller's own arguments.
    unsafe { __real_gettimeofday(time, zone) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_clock_gettime(clock: *const c_void, time: *mut c_void) -> i32 {
    count();
    // SAFETY: the caller's own arguments.
    unsafe { __real_clock_gettime(clock, time) }
}

/// WASI has no time zone, so the host is asked for the user's.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_localtime_r(time: *const i64, parts: *mut [i32; 10]) -> *mut [i32; 10] {
    const GMTOFF: usize = 9;
    count();
    // SAFETY: as for `localtime_r`; the array is the start of a `struct tm`.
    unsafe {
        let offset = offset_at(*time);
        let filled = gmtime_r(&(*time + offset), parts);
        (*parts)[GMTOFF] = offset as i32;
        filled
    }
}

fn offset_at(seconds: i64) -> i64 {
    let ask = || {
        let answer = host::request("time.offset", &format!(r#"{{"at":{seconds}}}"#)).ok()?;
        answer.parse().ok()
    };
    OFFSETS.with_borrow_mut(|known| {
        *(known.entry(seconds.div_euclid(QUARTER))).or_insert_with(|| ask().unwrap_or(0))
    })
}
