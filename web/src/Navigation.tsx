import { Keyboard, Moon, Sun, SunMoon } from "lucide-react";
import { type ReactNode, useEffect, useLayoutEffect, useState } from "react";
import { change, useStore } from "./store.ts";
import { show, useView, VIEWS } from "./views.ts";

export function Navigation(): ReactNode {
  const view = useView();
  const steps = useStore((state) => state.steps);
  const refused = [...steps.values()].filter(({ state }) => state === "refused").length;
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const wanted = VIEWS.find((_, index) => event.code === `Digit${index + 1}`);
      // On some keyboards, Alt and a digit is how `#` or `[` is typed.
      if (!wanted || !event.altKey || event.ctrlKey || !event.shiftKey) return;
      event.preventDefault();
      show(wanted.id);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return (
    <nav aria-label="Screens">
      <span className="brand">
        <img src="/icon.svg" alt="" /> Pinfold
      </span>
      {VIEWS.map(({ id, name, Icon }) => (
        <a key={id} href={`#${id}`} aria-current={id === view ? "page" : undefined}>
          <Icon /> {name}
          {id === "timeline" && refused > 0 && (
            <span className="count">
              {refused}
              <span className="unseen"> refused</span>
            </span>
          )}
        </a>
      ))}
      <button type="button" className="quiet keys" onClick={() => change(() => ({ sheet: { kind: "keys" } }))}>
        <Keyboard /> Keys
      </button>
    </nav>
  );
}

const SCHEMES = { system: SunMoon, light: Sun, dark: Moon };
const NEXT = { system: "light", light: "dark", dark: "system" } as const;

export function SchemeButton(): ReactNode {
  const [scheme, setScheme] = useState(
    () => Object.values(NEXT).find((one) => one === localStorage.scheme) ?? "system",
  );
  useLayoutEffect(() => {
    document.documentElement.dataset.scheme = scheme;
    localStorage.scheme = scheme;
  }, [scheme]);
  const [Icon, label] = [SCHEMES[scheme], `Colours: ${scheme}`];
  return (
    <button
      type="button"
      className="quiet icon"
      aria-label={label}
      title={label}
      onClick={() => setScheme(NEXT[scheme])}
    >
      <Icon />
    </button>
  );
}
