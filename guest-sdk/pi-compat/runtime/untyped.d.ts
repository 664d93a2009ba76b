// Libraries that come without declarations at the path that we load.

declare module "#library/buffer/index.js";
declare module "#library/events/events.js";
declare module "#library/path-browserify/index.js";
declare module "#library/readable-stream/*";
declare module "@ungap/structured-clone";
declare module "#library/ws/*";
declare module "polywasm";
