// Lays a tree out as rows in order of time, with each branch in a lane of its own.

import type { Node } from "../protocol.d.ts";

export interface Line {
  lane: number;
  /** Whether it belongs to the current branch. */
  isCurrent: boolean;
}

export interface Placed {
  node: Node;
  lane: number;
  /** The lines that come down to this row: its own, and those that pass. */
  above: Line[];
  /** The lines that leave it for its children. */
  below: Line[];
}

export function place(nodes: Node[]): Placed[] {
  const children = nodes.map((): number[] => []);
  for (const [index, { parent }] of nodes.entries()) if (parent !== null) children[parent]?.push(index);
  /** The node that each lane is on its way to. */
  const lanes: (number | undefined)[] = [];
  const free = (): number => (lanes.includes(undefined) ? lanes.indexOf(undefined) : lanes.length);
  const line = (lane: number, to: number): Line => ({ lane, isCurrent: nodes[to]?.isCurrent ?? false });
  return nodes.map((node, index) => {
    const above = lanes.flatMap((to, lane) => (to === undefined ? [] : line(lane, to)));
    const lane = lanes.includes(index) ? lanes.indexOf(index) : free();
    lanes[lane] = undefined;
    const below = (children[index] ?? []).map((child, order) => {
      const taken = order === 0 ? lane : free();
      lanes[taken] = child;
      return line(taken, child);
    });
    return { node, lane, above, below };
  });
}
