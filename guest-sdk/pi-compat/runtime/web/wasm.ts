// QuickJS has no WebAssembly. This library turns each function into JavaScript when it is first called.

export { WebAssembly } from "polywasm";
