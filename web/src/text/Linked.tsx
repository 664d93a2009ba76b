import type { ReactNode } from "react";
import { Ansi } from "./Ansi.tsx";

/** Punctuation at the end belongs to the sentence. */
const ADDRESS = /(https?:\/\/[!#-;=?-_a-~]*[\w/=])/;

/** Plain text whose web addresses can be followed, as to sign in. Each link shows all of where it leads. */
export function Linked({ text }: { text: string }): ReactNode {
  return text.split(ADDRESS).map((piece, index) =>
    index % 2 === 0 ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: pieces have no other identity
      <Ansi key={index} text={piece} />
    ) : (
      // biome-ignore lint/suspicious/noArrayIndexKey: likewise
      <a key={index} href={piece} target="_blank" rel="noopener noreferrer">
        {piece}
      </a>
    ),
  );
}
