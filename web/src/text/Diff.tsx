import { diffWordsWithSpace, parsePatch } from "diff";
import { memo, type ReactNode } from "react";

const LONGEST_COMPARED = 400;

interface Line {
  sign: string;
  number?: number;
  text: string;
  /** The line that it replaces, or that replaces it. */
  other?: string;
}

/** The lines of a unified diff. */
export function linesOf(patch: string): Line[] {
  const lines: Line[] = [];
  for (const hunk of parsePatch(patch).flatMap((file) => file.hunks)) {
    if (lines.length > 0) lines.push({ sign: " ", text: "⋯" });
    let [before, after] = [hunk.oldStart, hunk.newStart];
    let removed: Line[] = [];
    for (const raw of hunk.lines.filter((line) => !line.startsWith("\\"))) {
      const sign = raw.charAt(0);
      const line: Line = { sign, text: raw.slice(1), number: sign === "-" ? before : after };
      if (sign !== "+") before++;
      if (sign !== "-") after++;
      const replaced = sign === "+" ? removed.shift() : undefined;
      if (replaced) [line.other, replaced.other] = [replaced.text, line.text];
      else if (sign === "-") removed.push(line);
      else removed = [];
      lines.push(line);
    }
  }
  return lines;
}

function words({ text, other }: Line): ReactNode {
  if (other === undefined || text.length + other.length > LONGEST_COMPARED) return text;
  const pieces = diffWordsWithSpace(other, text).filter((piece) => !piece.removed);
  // biome-ignore lint/suspicious/noArrayIndexKey: pieces have no other identity
  return pieces.map(({ added, value }, index) => (added ? <mark key={index}>{value}</mark> : value));
}

export const Diff = memo(({ lines }: { lines: Line[] }): ReactNode => {
  return (
    <div className="diff">
      {lines.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a diff never changes
        <div key={index} className={{ "+": "added", "-": "removed" }[line.sign]}>
          <span className="number">{line.number}</span>
          <span className="sign">{line.sign}</span>
          <span>{words(line)}</span>
        </div>
      ))}
    </div>
  );
});
