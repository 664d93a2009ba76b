//! What JavaScript cannot do for itself: another global object, and random numbers from a new seed.

use std::cell::Cell;

use rquickjs::{Ctx, Error, Object, Result, Value, qjs};

thread_local! {
    /// Seeded at its first use, since QuickJS's own seed would be frozen in a snapshot.
    static STATE: Cell<u64> = const { Cell::new(0) };
}

pub fn install(native: &Object<'_>) -> Result<()> {
    expose!(native, { "newRealm" => new_realm, "randomNumber" => random_number });
    Ok(())
}

/// The global object of a new context.
#[expect(
    unsafe_code,
    reason = "rquickjs makes no context while another is in use"
)]
fn new_realm(ctx: Ctx<'_>) -> Result<Value<'_>> {
    // SAFETY: the context lives on for as long as its functions refer to it.
    unsafe {
        let realm = qjs::JS_NewContext(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()));
        if realm.is_null() {
            return Err(Error::Allocation);
        }
        let global = qjs::JS_GetGlobalObject(realm);
        qjs::JS_FreeContext(realm);
        Ok(Value::from_raw(ctx, global))
    }
}

/// xorshift64*.
fn random_number() -> f64 {
    let mut state = match STATE.get() {
        0 => wasip2::random::random::get_random_u64() | 1,
        state => state,
    };
    state ^= state >> 12;
    state ^= state << 25;
    state ^= state >> 27;
    STATE.set(state);
    (state.wrapping_mul(0x2545_f491_4f6c_dd1d) >> 11) as f64 / (1_u64 << 53) as f64
}
