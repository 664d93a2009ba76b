// Chromium, and what tests do with a page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** Long enough for anything on a loaded machine; it only turns a hang into a failure. */
export const PATIENCE = Number(process.env.PINFOLD_PATIENCE ?? 120_000);
export const WIDE = { width: 1200, height: 800 };
const PHONE = { width: 375, height: 720 };

export function launch() {
  const found = () => execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? found(), args: ["--disable-quic"] });
}

export const sees = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
export const lacks = (scope, text) =>
  scope.getByText(text).filter({ visible: true }).first().waitFor({ state: "detached" });
export const button = (scope, name) => scope.getByRole("button", { name, exact: typeof name === "string" });
export const click = (scope, name) => button(scope, name).click();
export const go = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();
export const editor = (page) => page.getByRole("textbox", { name: "Message" });
export const dialog = (page) => page.getByRole("dialog");
export const conversation = (page) => page.getByRole("region", { name: "Conversation" });
export const idle = (page) => button(page, "Send").waitFor();

export async function say(page, text, key = "Enter") {
  await editor(page).fill(text);
  await editor(page).press(key);
}

export async function until(what, probe) {
  for (const started = Date.now(); !(await probe()); await new Promise((resolve) => setTimeout(resolve, 20))) {
    assert(Date.now() - started < PATIENCE, `gave up waiting for ${what}`);
  }
}

/** Checks the screen with axe, wide and light, then narrow and dark, and that nothing sticks out sideways. */
export async function audit(page, name) {
  const folder = process.env.PINFOLD_SCREENSHOTS;
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const looks = [
    [PHONE, "dark"],
    ...(folder
      ? [
          [PHONE, "light"],
          [WIDE, "dark"],
        ]
      : []),
    [WIDE, "light"],
  ];
  for (const [size, colorScheme] of looks) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize(size);
    const { violations } = await page.evaluate(async () => {
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      return window.axe.run({ resultTypes: ["violations"], preload: false });
    });
    if (folder) await page.screenshot({ path: `${folder}/${name}-${size.width}-${colorScheme}.png` });
    const faults = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    assert.deepEqual(faults, [], `${name}, ${size.width} wide and ${colorScheme}`);
    const overflowing = await page.evaluate(() =>
      [...document.querySelectorAll("html, main, .screen, .scroller, dialog .body")]
        .filter((one) => one.scrollWidth > one.clientWidth)
        .map((one) => `${one.tagName} ${one.className}`),
    );
    assert.deepEqual(overflowing, [], `${name} is wider than ${size.width}`);
  }
}
