// The bar at the top: which run this is, the filter, and the keys.

import { classes, h } from "starkube/dom.js";
import { allButSystem, allNamespaces, Filter } from "starkube/filter.js";
import { keyHelp } from "starkube/keys.js";

export function header(view) {
  const { run, runs, filter } = view;
  const choice = h("select", {
    "aria-label": "Failed test",
    value: runs.indexOf(run),
    onchange: (event) => view.open(runs[event.target.value]),
  }, runs.map((each, i) => h("option", { value: i }, `${i + 1} of ${runs.length}: ${each.title}`)));
  return h("header", { class: "bar" },
    h("h1", null, h("span", null, "starkube"), runs.length > 1 ? choice : run.title),
    view.isLive && h("span", { class: classes("badge", !view.hasEnded && view.isFollowing && "ready"), role: "status" },
      view.hasEnded ? "■ ended" : view.isFollowing ? "● live" : "‹ in the past"),
    h("div", { class: "filters" },
      h("select", {
        "aria-label": "Namespace",
        value: filter.namespace,
        onchange: (event) => view.set({ filter: new Filter(event.target.value, view.filter.selector) }),
      },
      h("option", { value: allButSystem }, "Your namespaces"),
      h("option", { value: allNamespaces }, "All namespaces"),
      [...run.namespaces].sort().map((name) => h("option", { key: name, value: name }, name))),
      h("input", {
        type: "search",
        placeholder: "Labels, as app=web",
        spellcheck: "false",
        "aria-label": "Label selector",
        "aria-invalid": !filter.isValid,
        oninput: (event) => view.set({ filter: new Filter(view.filter.namespace, event.target.value) }),
      }),
      !filter.isValid && h("span", { class: "badge failing", role: "status" }, "not a selector")),
    h("button", { class: "icon", "aria-label": "Light or dark", title: "Light or dark", onclick: switchTheme }, "◐"),
    h("button", { class: "icon", "aria-label": "Keys", title: "Keys", popovertarget: "keys" }, "?"),
    h("dl", { id: "keys", popover: "auto" }, keyHelp.map(([key, what]) => [h("dt", null, h("kbd", null, key)), h("dd", null, what)])));
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}
