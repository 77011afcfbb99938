// Links and Back, without loading the page anew. So Back returns to the same spot of a long feed.

import { activate } from "./parts.js";
import { getScreen, post } from "./service.js";
import { hush, say } from "./toast.js";

const REGIONS = ["sections", "who", "main"];
const KEPT = 12; // screens
const left = new Map(); // the screens that Back can return to, by their key in the history
const region = (id) => document.getElementById(id);
const newKey = () => `${Date.now()}-${Math.random()}`;

export let screen = { key: newKey(), url: location.href };
let underWay = new AbortController();

function begin() {
  underWay.abort();
  underWay = new AbortController();
  document.dispatchEvent(new Event("leaving"));
  return underWay.signal;
}

function leave() {
  const focus = document.activeElement;
  left.set(screen.key, { ...screen, nodes: REGIONS.map(region), title: document.title, top: scrollY, focus });
  if (left.size > KEPT) left.delete(left.keys().next().value);
}

function show(next, nodes, title, detail = {}) {
  for (const node of nodes) region(node.id).replaceWith(node);
  screen = next;
  document.title = title;
  document.dispatchEvent(new CustomEvent("screen", { detail }));
}

// With `replace` it adds nothing to the history, and with `only` it changes that one element.
export async function go(url, options = {}) {
  const { replace, only, picture, isTyped, key = replace ? screen.key : newKey() } = options;
  const signal = begin();
  document.body.classList.add("is-loading");
  try {
    const { page, status } = await getScreen(url, { signal, picture });
    const ids = only && page.getElementById(only) ? [only] : REGIONS;
    const nodes = ids.map((id) => page.getElementById(id));
    if (status === 401 || nodes.includes(null)) return location.assign(url);
    if (!replace) leave();
    history[replace ? "replaceState" : "pushState"](key, "", url);
    show({ key, url: location.href, picture }, nodes, page.title, { isTyped });
    if (!only) scrollTo(0, 0);
    if (!isTyped) (region("main").querySelector("[autofocus]") ?? region("main")).focus({ preventScroll: true });
    hush();
    activate(nodes.at(-1), picture);
  } catch (error) {
    if (!signal.aborted) say(error.message, "Try again", () => go(url, options));
  } finally {
    if (!signal.aborted) document.body.classList.remove("is-loading");
  }
}

// After a change of mode, what the earlier screens show is out of date.
export function reload() {
  left.clear();
  return go(location.href, { replace: true, picture: screen.picture });
}

function idsIn(root, path) {
  const links = root.querySelectorAll(`a[href^="${path}?"]`);
  return [...new Set([...links].map((link) => new URL(link.href).searchParams.get("id")))].filter(Boolean);
}

// A screen comes back as it was left, unless something on it may no longer be shown.
async function goBackTo(key) {
  const [earlier, signal, url] = [left.get(key), begin(), location.href];
  document.body.classList.remove("is-loading");
  leave();
  left.delete(key);
  let now = null;
  if (earlier) {
    const [, who, main] = earlier.nodes;
    const shown = Object.fromEntries(["photo", "user", "place"].map((kind) => [kind, idsIn(main, `/${kind}`)]));
    shown[new URL(url).pathname.slice(1)]?.push(...new URL(url).searchParams.getAll("id"));
    now = await post(`/app/check?${new URLSearchParams({ as: who.dataset.as })}`, shown).catch(() => null);
  }
  if (signal.aborted) return;
  if (!now) return go(url, { replace: true, key, picture: earlier?.picture });
  show({ key, url, picture: earlier.picture }, earlier.nodes, earlier.title, now);
  hush();
  earlier.focus.focus({ preventScroll: true });
  scrollTo(0, earlier.top);
}

addEventListener("popstate", ({ state }) => {
  if (!state) history.replaceState(screen.key, ""); // a link within the screen, such as a pin
  else if (state !== screen.key) goBackTo(state);
  else begin();
});

document.addEventListener("click", async (event) => {
  if (event.target.closest("[data-sign-out]")) {
    return post("/app/sign-out").then(() => location.assign("/"), (error) => say(error.message));
  }
  const link = event.target.closest("a[href^='/']:not([target])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.href, { replace: link.href === location.href, picture: screen.picture });
});

export function start() {
  history.scrollRestoration = "manual";
  history.replaceState(screen.key, "");
  activate(region("main"));
}
