const tagged =
  (...tags: string[]) =>
  (value: unknown): boolean =>
    Object(value) === value && tags.includes(Object.prototype.toString.call(value).slice(8, -1));

export const isAnyArrayBuffer = tagged("ArrayBuffer", "SharedArrayBuffer");
export const isArrayBuffer = tagged("ArrayBuffer");
export const isArrayBufferView = ArrayBuffer.isView;
export const isAsyncFunction = tagged("AsyncFunction", "AsyncGeneratorFunction");
export const isBoxedPrimitive = tagged("Number", "String", "Boolean", "Symbol", "BigInt");
export const isDataView = tagged("DataView");
export const isDate = tagged("Date");
export const isGeneratorFunction = tagged("GeneratorFunction", "AsyncGeneratorFunction");
export const isMap = tagged("Map");
export const isNativeError = tagged("Error");
export const isPromise = tagged("Promise");
export const isRegExp = tagged("RegExp");
export const isSet = tagged("Set");
export const isTypedArray = (value: unknown): boolean => ArrayBuffer.isView(value) && !isDataView(value);
export const isUint8Array = tagged("Uint8Array");
