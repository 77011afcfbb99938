// What arrives after a screen: its parts, and the further pages of its lists.

import { getPart } from "./service.js";

const pending = new WeakMap(); // the request that an element waits for
const pictures = new WeakMap(); // what a list was searched by

// Only an element's latest request counts. A failure shows in `slot`, with a way to try again.
async function fetchFor(element, url, slot, retry) {
  pending.get(element)?.abort();
  const request = new AbortController();
  pending.set(element, request);
  element.setAttribute("aria-busy", "true");
  try {
    return await getPart(url, { signal: request.signal, picture: pictures.get(element) });
  } catch (error) {
    if (request.signal.aborted) return null;
    const problem = document.getElementById("problem").content.cloneNode(true);
    problem.querySelector("span").textContent = error.message;
    problem.querySelector("button").onclick = retry;
    slot.replaceChildren(problem);
    return null;
  } finally {
    if (!request.signal.aborted) element.removeAttribute("aria-busy");
  }
}

export async function loadPart(part) {
  const body = await fetchFor(part, part.dataset.part, part, () => loadPart(part));
  if (!body) return;
  part.replaceChildren(...body.childNodes);
  activate(part);
  part.dispatchEvent(new Event("part", { bubbles: true }));
}

// Puts a page of cards after the first `kept` of a list, and gives the new ones.
export async function extend(list, url, kept = Infinity) {
  const [cards, foot] = [list.querySelector(".cards"), list.querySelector(".more")];
  const body = await fetchFor(list, url, foot, () => extend(list, url, kept));
  if (!body) return null;
  const [added, hadFocus] = [[...body.querySelectorAll(".card")], foot.contains(document.activeElement)];
  for (const card of [...cards.children].slice(kept)) card.remove();
  cards.append(...added);
  foot.replaceWith(body.querySelector(".more"));
  const lead = body.querySelector(".lead");
  if (lead && kept < Infinity) list.parentElement.querySelector(".lead").replaceWith(lead);
  if (hadFocus) added[0]?.focus({ preventScroll: true });
  activate(list);
  return added;
}

function showMore(button) {
  const list = button.closest(".list");
  if (list && !list.ariaBusy) extend(list, button.dataset.more);
}

const nearing = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => showMore(entry.target)),
  { rootMargin: "600px" },
);

export function activate(root, picture) {
  if (picture) for (const list of root.querySelectorAll(".list")) pictures.set(list, picture);
  for (const button of root.querySelectorAll(".is-endless [data-more]")) nearing.observe(button);
  return Promise.all([...root.querySelectorAll("[data-part]")].map(loadPart));
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-more]");
  if (button) showMore(button);
});
