// There is one thread, and this is it.

export const isMainThread = true;
export const threadId = 0;
export const parentPort = null;
export const workerData = null;
