// The one way by which markup enters the page.

import DOMPurify from "dompurify";
import { type ReactNode, useLayoutEffect, useRef } from "react";

const RULES = {
  ALLOWED_TAGS: "a blockquote br code del em h2 hr li ol p pre span strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["align", "class", "href", "start"],
  ADD_URI_SAFE_ATTR: ["align", "start"],
  ALLOWED_URI_REGEXP: /^(https?:\/\/|mailto:)/i,
  ALLOW_ARIA_ATTR: false,
  ALLOW_DATA_ATTR: false,
  RETURN_DOM_FRAGMENT: true as const,
};

DOMPurify.addHook("afterSanitizeAttributes", (element) => {
  if (element instanceof HTMLTableElement) element.tabIndex = 0;
  if (element instanceof HTMLAnchorElement && element.href) {
    Object.assign(element, { target: "_blank", rel: "noopener noreferrer", title: element.href });
  }
});

export function Sanitised({ html, as: Tag }: { html: string; as: "div" | "code" }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => element.current?.replaceChildren(DOMPurify.sanitize(html, RULES) ?? ""), [html]);
  return <Tag ref={element} />;
}
