// browser.mjs CHROMIUM PAGE FOLDER: checks a report in headless Chromium, and saves screenshots.
// It speaks the DevTools protocol over a pipe, and so needs no package.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [program, file, folder] = process.argv.slice(2);
const SECTIONS = ["next", "requirements", "behaviour", "findings", "diff", "runs"];
// WCAG 2's level AA, for text of ordinary size.
const LEAST_CONTRAST = 4.5;
const KEY_CODES = { Tab: 9, Enter: 13 };

const flags = [
  "--headless",
  "--remote-debugging-pipe",
  "--disable-background-networking",
  "--disable-component-update",
  "--no-first-run",
  `--user-data-dir=${join(homedir(), "chromium")}`,
  // Its own sandbox cannot start as root, nor inside the test's.
  "--no-sandbox",
];
const browser = spawn(program, flags, { stdio: ["ignore", "ignore", "inherit", "pipe", "pipe"] });
process.on("exit", () => browser.kill());

const pending = new Map();
const listeners = new Map();
let lastId = 0;
let unread = "";
browser.stdio[4].setEncoding("utf8").on("data", (chunk) => {
  const messages = (unread + chunk).split("\0");
  unread = messages.pop();
  for (const message of messages.map((text) => JSON.parse(text))) {
    if (message.id) pending.get(message.id)(message);
    else listeners.get(message.method)?.(message.params);
  }
});

async function send(method, params, sessionId) {
  const id = ++lastId;
  browser.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
  const { result, error } = await new Promise((resolve) => pending.set(id, resolve));
  assert.equal(error, undefined, method);
  return result;
}

async function open({ width = 1000, scheme = "light", scripts = true }) {
  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
  const call = (method, params) => send(method, params, sessionId);
  const url = pathToFileURL(file).href;
  listeners.set("Network.requestWillBeSent", ({ request }) => assert.equal(request.url, url));
  listeners.set("Page.javascriptDialogOpening", () => assert.fail("a script ran"));
  listeners.set("Log.entryAdded", ({ entry }) => assert.fail(entry.text));
  for (const domain of ["Page", "Network", "Log"]) await call(`${domain}.enable`);

  const device = { width, height: 800, deviceScaleFactor: 1, mobile: width < 600 };
  await call("Emulation.setDeviceMetricsOverride", device);
  const features = [{ name: "prefers-color-scheme", value: scheme }];
  await call("Emulation.setEmulatedMedia", { features });
  await call("Emulation.setScriptExecutionDisabled", { value: !scripts });
  await call("Emulation.setFocusEmulationEnabled", { enabled: true });
  const loaded = new Promise((resolve) => listeners.set("Page.loadEventFired", resolve));
  await call("Page.navigate", { url });
  await loaded;

  return {
    async read(probe) {
      const request = { expression: `(${probe})()`, returnByValue: true };
      const { result, exceptionDetails } = await call("Runtime.evaluate", request);
      assert.equal(exceptionDetails, undefined);
      return result.value;
    },
    async press(key) {
      const event = { key, windowsVirtualKeyCode: KEY_CODES[key], text: key === "Enter" ? "\r" : "" };
      for (const type of ["keyDown", "keyUp"]) await call("Input.dispatchKeyEvent", { type, ...event });
    },
    async screenshot(name, captureBeyondViewport = true) {
      const { data } = await call("Page.captureScreenshot", { captureBeyondViewport });
      writeFileSync(join(folder, `${name}.png`), data, "base64");
    },
  };
}

// Runs in the page: the contrast of each piece of text with what is behind it, the lowest first.
function contrasts() {
  const luminance = (colour) => {
    const channels = colour.match(/[\d.]+/g).map((value) => value / 255);
    const [r, g, b] = channels.map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const found = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { data, parentElement } = texts.currentNode;
    const front = luminance(getComputedStyle(parentElement).color) + 0.05;
    const back = luminance(behind(parentElement)) + 0.05;
    if (data.trim()) found.push({ data, ratio: Math.max(front / back, back / front) });
  }
  return found.toSorted((a, b) => a.ratio - b.ratio);
}

async function checkThemes() {
  const backgrounds = new Set();
  for (const scheme of ["light", "dark"]) {
    const page = await open({ scheme });
    await page.screenshot(scheme);
    const [lowest] = await page.read(contrasts);
    assert(lowest.ratio >= LEAST_CONTRAST, `${scheme}: ${JSON.stringify(lowest)}`);
    backgrounds.add(await page.read(() => getComputedStyle(document.body).backgroundColor));
  }
  assert.equal(backgrounds.size, 2);
}

async function checkPhone() {
  const page = await open({ width: 360 });
  await page.screenshot("phone");
  const widest = await page.read(() => {
    const elements = [...document.querySelectorAll("body *")];
    return Math.max(innerWidth, ...elements.map((it) => it.getBoundingClientRect().right));
  });
  assert.equal(widest, 360);
}

async function checkKeyboard() {
  const page = await open({ scripts: false });
  const controls = await page.read(() => document.querySelectorAll("a, summary").length);
  const focused = () => {
    const element = document.activeElement;
    const { top, bottom } = element.getBoundingClientRect();
    const menu = document.querySelector("nav");
    const clear = menu.contains(element) ? 0 : menu.getBoundingClientRect().bottom;
    return {
      index: [...document.querySelectorAll("a, summary")].indexOf(element),
      isOutlined: getComputedStyle(element).outlineStyle !== "none",
      isInView: top >= clear && bottom <= innerHeight + 1,
      leadsSomewhere: !element.hash || document.querySelector(element.hash) !== null,
    };
  };
  for (let index = 0; index < controls; index++) {
    await page.press("Tab");
    const expected = { index, isOutlined: true, isInView: true, leadsSomewhere: true };
    assert.deepEqual(await page.read(focused), expected);
  }
  const isOpen = () => document.activeElement.parentElement.open;
  assert.equal(await page.read(isOpen), true);
  await page.press("Enter");
  assert.equal(await page.read(isOpen), false);
  await page.screenshot("keyboard", false);
}

async function checkContent() {
  const text = () => document.body.innerText;
  const withoutScripts = await (await open({ scripts: false })).read(text);
  const page = await open({});
  assert.equal(await page.read(text), withoutScripts);
  assert(withoutScripts.includes("<img src=x onerror=alert(1)></pre><script>alert(2)</script>"));
  assert.equal(await page.read(() => document.querySelectorAll("script, img, iframe").length), 0);
  const sections = await page.read(() => [...document.querySelectorAll("section")].map((it) => it.id));
  assert.deepEqual(sections.slice(0, SECTIONS.length), SECTIONS);
}

mkdirSync(folder, { recursive: true });
await checkThemes();
await checkPhone();
await checkKeyboard();
await checkContent();
const closed = once(browser, "exit");
await send("Browser.close");
await closed;
console.log("all checks passed");
