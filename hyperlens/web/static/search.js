// Search as you type, by a chosen or dropped picture, and the finders of people and places.

import { go, screen } from "./navigation.js";
import { asNow } from "./service.js";

const form = document.getElementById("search");
const [words, chooser] = [form.elements.q, document.getElementById("chooser")];
const PAUSE = 140; // milliseconds without a key, after which the words are sent
const isSearching = () => location.pathname === "/search";
const now = (name) => (isSearching() && new URLSearchParams(location.search).get(name)) || "";
let timer;

function search({ typing, picture = now("picture") && screen.picture }) {
  const url = asNow("/search", { q: words.value, picture: picture && "1", list: now("list"), typing });
  // The letters of one search are one step of the history.
  go(url, { replace: Boolean(now("typing")), picture, isTyped: true });
}

function find(finder) {
  const url = asNow(finder.getAttribute("action"), Object.fromEntries(new FormData(finder)));
  go(url, { replace: true, only: "found", isTyped: true });
}

function send(from, typing) {
  if (from === form) search({ typing });
  else find(from);
}

document.addEventListener("input", ({ target }) => {
  if (target.type !== "search") return;
  clearTimeout(timer);
  timer = setTimeout(() => send(target.form, "1"), PAUSE);
});
document.addEventListener("submit", (event) => {
  event.preventDefault();
  send(event.target);
});
document.addEventListener("leaving", () => clearTimeout(timer));

document.addEventListener("screen", ({ detail }) => {
  if (!detail.isTyped) words.value = now("q");
});

function searchBy(picture) {
  if (!picture) return;
  if (!now("picture")) words.value = "";
  search({ picture });
}

document.addEventListener("click", ({ target }) => target.closest("[data-choose]") && chooser.click());
chooser.addEventListener("change", () => {
  searchBy(chooser.files[0]);
  chooser.value = "";
});
document.addEventListener("paste", (event) => searchBy(event.clipboardData.files[0]));
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("is-dropping", name === "dragover");
    if (name === "drop") searchBy(event.dataTransfer.files[0]);
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  words.focus();
  words.select();
});
