export enum Colour { Red, Blue }
export class Point { constructor(readonly x: number) {} }
export type Gone = 3;
