// The text and the images of a message.

import type { ReactNode } from "react";
import type { Part } from "../shapes.d.ts";

export const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"];

export function textOf(content: string | Part[]): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

export function Images({ content }: { content: string | Part[] }): ReactNode {
  const images = typeof content === "string" ? [] : content.filter((part) => part.type === "image");
  return images.map(({ data, mimeType }, index) => {
    const source = IMAGE_TYPES.includes(mimeType) ? `data:${mimeType};base64,${data}` : undefined;
    // biome-ignore lint/suspicious/noArrayIndexKey: a message's images never change
    return <img key={index} className="picture" src={source} alt={`Attachment ${index + 1}`} />;
  });
}
