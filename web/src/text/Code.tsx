import hljs from "highlight.js/lib/common";
import { memo, type ReactNode } from "react";
import { Sanitised } from "./Sanitised.tsx";

const LONGEST_HIGHLIGHTED = 30_000;

/** `language` is a name or a file's ending. */
export function highlight(code: string, language: string): string {
  const isKnown = code.length <= LONGEST_HIGHLIGHTED && hljs.getLanguage(language);
  return hljs.highlight(code, { language: isKnown ? language : "plaintext" }).value;
}

export const Code = memo(({ code, language }: { code: string; language: string }): ReactNode => {
  return (
    <pre>
      <Sanitised as="code" html={highlight(code, language)} />
    </pre>
  );
});
