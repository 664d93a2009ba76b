//! Scripts to QuickJS bytecode and back. rquickjs offers this for ES modules alone.
#![expect(unsafe_code, reason = "QuickJS's C interface")]

use std::ffi::CString;

use rquickjs::{Ctx, Error, Function, Result, Value, qjs};

/// Compiles `script` without running it.
pub fn compile(ctx: &Ctx<'_>, path: &str, script: String) -> Result<Vec<u8>> {
    let raw = ctx.as_raw().as_ptr();
    let name = CString::new(path)?;
    let length = script.len();
    let script = script + "\0";
    let flags = qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY;
    // SAFETY: both strings end in NUL and outlive the call; the value and the buffer are freed once.
    unsafe {
        let compiled = qjs::JS_Eval(
            raw,
            script.as_ptr().cast(),
            length as _,
            name.as_ptr(),
            flags as _,
        );
        if qjs::JS_IsException(compiled) {
            return Err(Error::Exception);
        }
        let mut size = 0;
        let flags = qjs::JS_WRITE_OBJ_BYTECODE | qjs::JS_WRITE_OBJ_STRIP_SOURCE;
        let buffer = qjs::JS_WriteObject(raw, &mut size, compiled, flags as _);
        qjs::JS_FreeValue(raw, compiled);
        if buffer.is_null() {
            return Err(Error::Exception);
        }
        let code = std::slice::from_raw_parts(buffer, size as _).to_vec();
        qjs::js_free(raw, buffer.cast());
        Ok(code)
    }
}

/// Runs what `compile` made of a function expression.
pub fn evaluate<'js>(ctx: &Ctx<'js>, code: &[u8]) -> Result<Function<'js>> {
    let raw = ctx.as_raw().as_ptr();
    // SAFETY: QuickJS copies the bytes, and `JS_EvalFunction` takes over the value. A package can
    // forge its own cache, and so corrupt its own instance, but nothing outside it.
    unsafe {
        let compiled = qjs::JS_ReadObject(
            raw,
            code.as_ptr(),
            code.len() as _,
            qjs::JS_READ_OBJ_BYTECODE as _,
        );
        if qjs::JS_IsException(compiled) {
            return Err(Error::Exception);
        }
        let value = qjs::JS_EvalFunction(raw, compiled);
        if qjs::JS_IsException(value) {
            return Err(Error::Exception);
        }
        Value::from_raw(ctx.clone(), value).get()
    }
}
