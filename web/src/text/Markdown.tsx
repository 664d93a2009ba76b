import { Copy } from "lucide-react";
import { Marked, type Token } from "marked";
import { memo, type ReactNode } from "react";
import { copy } from "../store.ts";
import { Code, highlight } from "./Code.tsx";
import { Sanitised } from "./Sanitised.tsx";

const LONGEST_PARSED = 200_000;

const escaped = (text: string): string => highlight(text, "plaintext");
const languageOf = (info: string | undefined): string => info?.split(/\s/)[0] ?? "";

const marked = new Marked({
  // With no rule for HTML, it is text like any other.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    // Loading an image would tell its server whatever the address holds.
    image: ({ href, text }) => `<a href="${escaped(href)}">Image: ${escaped(text || href)}</a>`,
    code: ({ text, lang }) => `<pre><code>${highlight(text, languageOf(lang))}</code></pre>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
    heading({ tokens, depth }) {
      return `<h2 class="depth-${depth}">${this.parser.parseInline(tokens)}</h2>`;
    },
  },
});

/** While a reply streams, only its last block is drawn again. */
const Block = memo(
  ({ token }: { token: Token }): ReactNode => {
    if (token.type !== "code") return <Sanitised as="div" html={marked.parser([token])} />;
    return (
      <div className="listing">
        <Code code={token.text} language={languageOf(token.lang)} />
        <button type="button" className="quiet icon" aria-label="Copy the code" onClick={() => copy(token.text)}>
          <Copy />
        </button>
      </div>
    );
  },
  (before, after) => before.token.raw === after.token.raw,
);

export const Markdown = memo(({ text }: { text: string }): ReactNode => {
  if (text.length > LONGEST_PARSED) return <p className="plain">{text}</p>;
  const blocks = marked.lexer(text).filter(({ type }) => type !== "space" && type !== "def");
  return (
    <div className="markdown">
      {blocks.map((token, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever added
        <Block key={index} token={token} />
      ))}
    </div>
  );
});
