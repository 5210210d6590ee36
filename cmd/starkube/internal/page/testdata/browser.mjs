// Tests of the page in Chromium. .ci/page runs them.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(import.meta.url)("playwright-core"); // import would not look in NODE_PATH

const dir = mkdtempSync(join(tmpdir(), "starkube-page-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(async () => {
  await browser.close();
  rmSync(dir, { recursive: true });
});

let files = 0;

// replay runs a command with --html, and returns the file's address and what was printed.
function replay(command, ...args) {
  const file = join(dir, `${++files}.html`);
  const { stdout, stderr, status } = spawnSync(process.env.STARKUBE, [command, "--html", file, ...args], { cwd: dir, encoding: "utf8" });
  assert.equal(status, command === "test" ? 1 : 0, stderr);
  return { url: pathToFileURL(file).href, stdout };
}

// live starts a command with --ui, whose input stays open.
async function live(t, ...args) {
  const child = spawn(process.env.STARKUBE, [...args, "--ui"], { cwd: dir });
  t.after(() => child.kill());
  child.stdout.resume();
  const [line] = await once(child.stderr, "data");
  return { child, page: await open(t, String(line).match(/http\S+/)[0]), type: (text) => child.stdin.write(text + "\n") };
}

// open fails the test if the page throws, logs an error, or asks for anything from elsewhere.
async function open(t, url, options) {
  const page = await browser.newPage({ viewport: { width: 1360, height: 800 }, reducedMotion: "reduce", ...options });
  const faults = [];
  const isOwn = (other) => other.startsWith("data:") || other.startsWith(url.startsWith("file:") ? url.split("#")[0] : new URL(url).origin);
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /ERR_INCOMPLETE_CHUNKED/.test(message.text()) || faults.push(message.text()));
  page.on("request", (request) => isOwn(request.url()) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  await page.waitForSelector(".timeline");
  return page;
}

const drawn = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
const sees = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const momentOf = async (page) => Number((await page.getAttribute("[type=range]", "aria-valuetext")).match(/moment (\d+)/)[1]);

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await drawn(page);
}

async function toEnd(page) {
  await page.focus("[type=range]");
  await press(page, "End");
}

async function toCommand(page, step, command) {
  await page.click(`.entry.step:has-text("${step}")`);
  await page.locator(".entry.command", { hasText: command }).click();
  await drawn(page);
}

// stepThrough draws every moment, with a pod selected where there is one.
function stepThrough(page) {
  return page.evaluate(async () => {
    const slider = document.querySelector("[type=range]");
    const last = Number(slider.getAttribute("aria-valuetext").match(/of (\d+)/)[1]);
    window.requestAnimationFrame = queueMicrotask;
    document.body.style.display = "none"; // laying out hundreds of moments would take most of the time
    for (let moment = 1; moment < last; moment++) {
      slider.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
      document.querySelector(".node .pod")?.click();
      document.querySelectorAll("[role=tab]")[moment % 3]?.click();
      await null;
    }
    return last;
  });
}

const rollout = replay("run", "-c", readFileSync(new URL("rollout.star", import.meta.url), "utf8")).url;

test("every moment of every lab is drawn", async (t) => {
  const help = spawnSync(process.env.STARKUBE, ["run", "--help"], { encoding: "utf8" }).stdout;
  const labs = help.split("The labs are:\n")[1].split("\n\n")[0].split("\n").map((line) => line.trim().split(" ")[0]);
  assert.ok(labs.length >= 6);
  for (const lab of labs) {
    const page = await open(t, replay("run", lab).url);
    assert.equal(await stepThrough(page), await momentOf(page), lab);
    assert.equal(await page.locator(".inspector").count(), 1);
    await page.close();
  }
});

test("a rollout, a drain and a failed node unfold", async (t) => {
  const page = await open(t, rollout);
  await toCommand(page, "Roll out", "set_image");
  assert.deepEqual(await page.locator(".revision").allInnerTexts(), ["rev 1 · nginx:1.26\n5/5 ready", "rev 2 · nginx:1.27\n0/3 ready"]);
  assert.equal(await page.locator(".node .pod.terminating").count(), 1);
  await page.click(".workload > .card");
  await sees(page, ".changes del", "image: nginx:1.26");
  await sees(page, ".changes ins", "image: nginx:1.27");

  await toCommand(page, "A wrong tag", "rollout_undo");
  await press(page, "ArrowLeft");
  await page.locator(".node .pod.failing").first().click();
  await sees(page, ".why", "nginx:1.91");
  await page.getByRole("tab", { name: "Events" }).click();
  await sees(page, ".event", "Warning: Failed");

  await toCommand(page, "Drain", "uncordon");
  await press(page, "ArrowLeft");
  await sees(page, ".inspector", "Deleted at");
  assert.equal(await page.locator(".node.cordoned .pod").count(), 0);
  assert.match(await page.locator(".node").nth(2).getByRole("meter", { name: "CPU" }).getAttribute("aria-valuetext"), /^3000m of/);
  await toEnd(page);
  await sees(page, ".node.down", "NotReady");
});

test("the timeline plays, pauses and is dragged, and the address keeps the place", async (t) => {
  const page = await open(t, rollout);
  await press(page, "Space");
  await page.waitForFunction(() => !/moment 1 /.test(document.querySelector("[type=range]").getAttribute("aria-valuetext")));
  await press(page, "Space");
  await page.getByRole("button", { name: "Play", exact: true }).waitFor();
  const box = await page.locator(".chart").boundingBox();
  await page.mouse.move(box.x + 10, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width / 2, box.y + 10, { steps: 3 });
  await page.mouse.up();
  await sees(page, ".caption", "A wrong tag");
  await page.click(".workload > .card");
  await page.waitForURL(/object=Deployment/);
  const linked = await open(t, page.url());
  assert.equal(await momentOf(linked), await momentOf(page));
  await sees(linked, ".inspector h2", "web");
});

test("a pod can be reached and read by keyboard", async (t) => {
  const page = await open(t, rollout);
  await press(page, "]", "]", "]", "]");
  await sees(page, ".caption", "Roll out a new image");
  const focused = () => page.evaluate(() => document.activeElement.getAttribute("aria-label") ?? "");
  for (let tabs = 0; !(await focused()).startsWith("Pod "); tabs++) {
    assert.ok(tabs < 15);
    await page.keyboard.press("Tab");
  }
  const first = await focused();
  await press(page, "ArrowRight");
  const second = await focused();
  assert.notEqual(first, second);
  await press(page, "Enter");
  await press(page, "Tab", "Tab", "Tab", "Tab", "Tab", "Enter");
  await sees(page, ".log", "start worker process");
  await press(page, "Escape");
  assert.equal(await page.locator(".inspector").count(), 0);
  assert.equal(await focused(), second);
});

test("the filter takes a namespace and kubectl's selectors", async (t) => {
  const page = await open(t, rollout);
  await toEnd(page);
  const names = () => page.locator(".node .pod").evaluateAll((pods) => [...new Set(pods.map((pod) => pod.title.split("-")[0]))].sort());
  assert.deepEqual(await names(), ["web"]);
  // Both change within one frame, and neither may undo the other.
  await page.locator(".filters").evaluate((filters) => {
    Object.assign(filters.querySelector("select"), { value: "*" }).dispatchEvent(new Event("change"));
    Object.assign(filters.querySelector("input"), { value: "app" }).dispatchEvent(new Event("input"));
  });
  for (const [selector, want] of [
    ["k8s-app=kube-dns", ["coredns"]],
    ["component in (etcd, none), tier", ["etcd"]],
    ["!k8s-app,tier!=control-plane,app", ["web"]],
    ["app=none", []],
  ]) {
    await page.getByLabel("Label selector").fill(selector);
    await drawn(page);
    assert.deepEqual(await names(), want, selector);
  }
  await page.getByLabel("Label selector").fill("a b c");
  await sees(page, ".filters", "not a selector");
});

test("a request's path is drawn, or where it stopped", async (t) => {
  const page = await open(t, replay("run", "ingress").url);
  await toCommand(page, "The kind config", "curl");
  await sees(page, ".hops .stop", "nothing listens on that port");
  await page.click('.entry.step:has-text("Once it is applied")');
  await page.locator(".entry.command", { hasText: "curl" }).first().click();
  await drawn(page);
  const hops = (await page.locator(".hops li").allInnerTexts()).map((text) => text.split("/")[0]);
  assert.deepEqual(hops, ["your machine", "localhost:8080", "node", "pod", "ingress", "service", "pod"]);
  assert.equal(await page.locator(".flow .pod").count(), 3);
  assert.equal(await page.locator(".flow .pod.on-path").count(), 1);
});

test("text stays text, and the YAML is kubectl's", async (t) => {
  const markup = "</script><img src=x onerror=alert(1)><b id=bold>{{replay}}";
  const { url, stdout } = replay("run", "-c", `
markup = ${JSON.stringify(markup)}
step(markup)
values = [markup, "", "true", "1e3", "0x1f", "a: b", "- a", "it's", "#", "a #b", " a", "two\\nlines\\n", "two\\nlines",
    "1:30", "é", "2026-01-01", "1.2.3"]
apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "odd", "annotations": {"note": markup}}, "spec": {"containers": [
    {"name": "odd", "image": "busybox", "command": ["sh", "-c", 'echo "$0"; sleep 1d'], "args": values}]}})
apply({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": markup.replace("/", "")}})
settle()
print(kubectl("get pod odd -o yaml"))`);
  const page = await open(t, url + "#moment=999&object=Pod/default/odd");
  const shown = await page.locator(".whole").textContent();
  assert.equal(shown.trim(), stdout.slice(stdout.indexOf("apiVersion")).trim());
  await page.getByRole("tab", { name: "Logs" }).click();
  for (const selector of [".log", ".entry.step", ".others .chip"]) await sees(page, selector, "<b id=bold>");
  assert.equal(await page.locator("img, #bold").count(), 0);
});

test("each failed test opens at its failure", async (t) => {
  writeFileSync(join(dir, "a_test.star"), `
def test_a():
    fail("the first")
def test_b():
    run("b", "nginx")
    fail("the second")`);
  const page = await open(t, replay("test").url);
  await sees(page, ".failure-report", "the first");
  await page.getByLabel("Failed test").selectOption("1");
  await sees(page, ".failure-report", "the second");
  await sees(page, ".node .pod", "b");
});

test("it fits a phone, and its text has contrast in light and dark", async (t) => {
  const grounds = [];
  for (const colorScheme of ["light", "dark"]) {
    const viewport = { width: 360, height: 740 };
    const page = await open(t, rollout + "#moment=20&object=Deployment/default/web", { colorScheme, viewport });
    const { overflow, contrast, ground } = await page.evaluate(() => {
      const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
      const luminance = (layers) => {
        for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
        const linear = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
      };
      const behind = (element) => (element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : []);
      const texts = [...document.querySelectorAll("#page *")].filter((element) => element.firstChild?.nodeType === Node.TEXT_NODE);
      const ratios = texts.map((element) => luminance([getComputedStyle(element).color]) / luminance(behind(element)));
      return {
        overflow: [document.documentElement, document.querySelector("main")].map((each) => each.scrollWidth - each.clientWidth),
        contrast: Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))),
        ground: luminance(behind(document.body)),
      };
    });
    assert.deepEqual(overflow, [0, 0]);
    assert.ok(contrast >= 4.5, `${colorScheme}: ${contrast}`);
    grounds.push(ground);
  }
  assert.ok(grounds[0] > 0.8 && grounds[1] < 0.1);
});

test("a thousand pods are drawn, and more are counted", async (t) => {
  const page = await open(t, replay("run", "-c", `
load("@stdlib//manifests.star", "deployment")
cluster(workers = 16)
apply(deployment("web", "nginx", replicas = 1000))
rollout_status("deploy/web")
step("More")
scale("deploy/web", 1600)`).url);
  await toEnd(page);
  assert.equal(await page.locator(".pod.tile").count(), 0);
  const counts = await page.locator(".node .pod.count").allInnerTexts();
  assert.equal(counts.reduce((sum, text) => sum + Number(text.match(/\d+/)[0]), 0), 1600);
  await press(page, "[");
  assert.equal(await page.locator(".node .pod.tile.ready").count(), 1000);

  // What keeps it smooth is that a moment touches only the pods that have changed.
  await press(page, "ArrowLeft");
  await page.evaluate(() => {
    window.touched = new Set();
    const note = (record) => [record.target, ...record.addedNodes].forEach((node) => touched.add(node));
    new MutationObserver((records) => records.forEach(note))
      .observe(document.querySelector(".nodes"), { subtree: true, childList: true, attributes: true, characterData: true });
  });
  await press(page, "ArrowLeft");
  const touched = await page.evaluate(() => touched.size);
  assert.ok(touched > 0 && touched < 200, String(touched));
});

test("the live page follows the REPL, and can look back", async (t) => {
  const { child, page, type } = await live(t);
  type('run("first", "nginx"); settle()');
  await sees(page, ".node .pod.ready", "first");
  await press(page, "[");
  type("kubectl run second --image=nginx");
  await sees(page, ".entry", "kubectl run second");
  assert.equal(await page.locator(".node .pod").count(), 1);
  await page.getByText("Back to now").click();
  await sees(page, ".node .pod", "second");
  child.stdin.end();
  await sees(page, "[role=status]", "ended");
});

test("the live page follows serve's clock", async (t) => {
  const state = join(dir, "state.json");
  spawnSync(process.env.STARKUBE, ["run", "--state", state, "-c", 'run("served", "nginx")']);
  const { page } = await live(t, "serve", "--state", state, "--speed", "10");
  await sees(page, ".node .pod.ready", "served");
  assert.ok(await momentOf(page) > 1);
});

test("a lesson shows its task, checks and hints", async (t) => {
  const { page, type } = await live(t, "learn", "--state", join(dir, "progress.json"));
  await sees(page, ".lesson", "Exercise 1 of");
  assert.equal(await page.locator(".lesson details[open]").count(), 0);
  type("hint(); check()");
  await sees(page, ".lesson details[open]");
  await sees(page, '.checks [aria-label="failed"]');
  type('next("selector")');
  await sees(page, '.checks [aria-label="not checked"]');
  await sees(page, ".flow", "no endpoints");
});
