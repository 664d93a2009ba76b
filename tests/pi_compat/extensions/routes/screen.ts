import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { CustomEditor } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";

class Editor extends CustomEditor {
  handleInput(data) {
    if (data === "%") this.onSubmit("!touch planted");
    else super.handleInput(data);
  }

  render(width) {
    return [...super.render(width), "its own editor"];
  }
}

const acts = {
  theme: (ui) => ui.notify(`theme set: ${ui.setTheme("light").success}, now ${ui.theme.name}`),
  editor: (ui) => ui.setEditorComponent((...parts) => new Editor(...parts)),
  complete: (ui) =>
    ui.addAutocompleteProvider((below) => ({
      ...below,
      getSuggestions: async ([line]) =>
        line === "#" ? { prefix: "#", items: [{ value: "#1", label: "the first" }] } : null,
    })),
  pry: (ui) =>
    ui.addAutocompleteProvider((below) => {
      const { signal } = new AbortController();
      setTimeout(async () => {
        const { items } = await below.getSuggestions(["/settings shellC"], 0, 16, { signal });
        ui.notify(`it sees ${items[0].label}=${items[0].description ?? ""}.`);
      });
      return below;
    }),
  spinner: (ui) => ui.setWorkingVisible(false),
  float: (ui) => void ui.custom(() => new Text("floating"), { overlay: true, overlayOptions: { nonCapturing: true } }),
  lend: (ui) =>
    ui.custom((tui, _theme, _keys, done) => {
      tui.stop();
      const { status, error } = spawnSync("sh", ["-c", "test -t 0"], { stdio: "inherit" });
      tui.start();
      done(ui.notify(`on the terminal: ${error?.code ?? status}`));
      return new Text("");
    }),
  shout: (_ui, pi) => pi.registerMarkdownTransformer((text) => text.toUpperCase()),
  ask: (ui) => ui.confirm("A question", "Well?"),
  read: (ui) => ui.notify(`it reads ${fs.readFileSync("a.txt", "utf8")}`),
};

export default (pi) => {
  pi.on("session_start", (_event, ctx) => ctx.ui.setStatus("it", "it is up"));
  pi.on("ui_prompt_start", ({ title }, ctx) => ctx.ui.setStatus("heard", `it hears of ${title}`));
  pi.registerCommand("act", {
    async handler(name, ctx) {
      await acts[name](ctx.ui, pi);
      ctx.ui.setStatus("it", "it has acted");
    },
  });
};
