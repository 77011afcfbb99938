// Favorite and "not interested", what they change on the screen, and the mode that they are in.

import { reload } from "./navigation.js";
import { extend, loadPart } from "./parts.js";
import { asNow, parse, post } from "./service.js";
import { say } from "./toast.js";

const DONE = { favorite: "Favorite", dislike: "Not interested", "": "Taken back" };
const who = () => document.getElementById("who");
const imageOf = (card) => card.querySelector(".reactions").dataset.image;
const reflected = new WeakMap(); // how many reactions had been sent when a screen was last ranked
let sent = 0;
let queue = Promise.resolve(); // reactions reach the service in the order of the clicks

function mark(reactionOf) {
  for (const group of document.querySelectorAll(".reactions")) {
    const reaction = reactionOf(group.dataset.image) ?? group.dataset.reaction;
    group.dataset.reaction = reaction;
    for (const button of group.children) button.ariaPressed = String(button.value === reaction);
  }
}

function showMode(html) {
  const bar = parse(html).getElementById("who");
  if (bar.dataset.as === who().dataset.as) who().replaceWith(bar);
}

// Cards stay up to the row of the last mark, or of the window's top, so that nothing jumps.
async function rerank(list, image) {
  const cards = [...list.querySelectorAll(".card")];
  const isMarked = (card) => imageOf(card) === image || card.querySelector("[aria-pressed=true]");
  const last = cards.findLast((card) => isMarked(card) || card.getBoundingClientRect().top < innerHeight / 3);
  const kept = cards.findLastIndex((card) => card.offsetTop === last?.offsetTop) + 1;
  if (!kept) return "";
  const added = await extend(list, `${list.querySelector(".more").dataset.rerank}&kept=${kept}`, kept);
  if (!added?.length) return "";
  const before = cards.slice(kept).map(imageOf);
  const moved = added.filter((card, at) => imageOf(card) !== before[at]);
  for (const card of moved) card.classList.add("has-moved");
  return moved.length ? " The photos below are ranked anew." : " The photos below keep their order.";
}

async function showEffect(image) {
  reflected.set(document.getElementById("main"), sent);
  const feed = document.querySelector(".list.is-feed");
  document.querySelectorAll("[data-part].is-personal").forEach(loadPart);
  return feed ? rerank(feed, image) : "";
}

function react(image, reaction, before) {
  const [url, saving, main] = [asNow("/app/react"), "saving" in who().dataset, document.getElementById("main")];
  const set = (value) => main.isConnected && mark((id) => (id === image ? value : null));
  set(reaction);
  queue = queue.then(async () => {
    try {
      showMode((await post(url, { image, reaction, saving })).who);
    } catch (error) {
      set(before);
      return say(error.message);
    }
    sent += 1;
    if (!main.isConnected) return;
    const done = `${DONE[reaction]}, ${saving ? "and saved" : "in this trial only"}.`;
    say(done + (await showEffect(image)), "Undo", () => react(image, before, reaction));
  });
}

document.addEventListener("click", ({ target }) => {
  const [button, mode] = [target.closest(".reactions button"), target.closest("[data-start-over]")];
  if (button) {
    const { image, reaction } = button.parentElement.dataset;
    react(image, reaction === button.value ? "" : button.value, reaction);
  } else if (mode && (!mode.dataset.question || confirm(mode.dataset.question))) {
    const saving = mode.dataset.startOver === "saving";
    post(asNow("/app/start-over"), { saving }).then(reload, (error) => say(error.message));
  }
});

// A screen that Back brings back catches up with what was done since.
document.addEventListener("screen", ({ detail }) => {
  const main = document.getElementById("main");
  if (!detail.who) return reflected.set(main, sent);
  const reactions = new Map(Object.entries(detail.reactions));
  showMode(detail.who);
  mark((image) => reactions.get(image) ?? "");
  if (sent > (reflected.get(main) ?? 0)) requestAnimationFrame(() => showEffect());
});

// Side by side, a photo says which other methods chose it too.
document.addEventListener("part", () => {
  const columns = [...document.querySelectorAll("[data-method]")];
  const chosen = columns.map((column) => new Set([...column.querySelectorAll(".card")].map(imageOf)));
  for (const [own, column] of columns.entries()) {
    for (const card of column.querySelectorAll(".card")) {
      const others = columns.filter((_, at) => at !== own && chosen[at].has(imageOf(card)));
      const names = others.map((other) => other.dataset.method).join(" and ");
      card.querySelector(".also").textContent = names && `Also in ${names}`;
    }
  }
});
