export const isSea = (): boolean => false;
