import Anser from "anser";
import { memo, type ReactNode } from "react";

// biome-ignore lint/suspicious/noControlCharactersInRegex: titles and links, which Anser would show as text
const COMMANDS = /\x1b[\]_P][^\x07\x1b]*(\x07|\x1b\\)?/g;
const STYLES = ["bold", "dim", "italic", "underline", "strikethrough"];

/** A terminal's text. Of its escape codes, only styles and the basic colours are drawn. */
export const Ansi = memo(({ text }: { text: string }): ReactNode => {
  const pieces = Anser.ansiToJson(text.replace(COMMANDS, ""), { use_classes: true, remove_empty: true });
  return pieces.map(({ content, fg, decorations }, index) => {
    const styles = decorations.filter((one) => STYLES.includes(one)).map((one) => `ansi-${one}`);
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: pieces have no other identity
      <span key={index} className={[fg?.replace("bright-", ""), ...styles].join(" ")}>
        {content}
      </span>
    );
  });
});
