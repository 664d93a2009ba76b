export const status = (pi) => pi.exec("git", ["status"]);
