// Pictures and dialogs. Listeners are on the document, so that cards may be added at any time.
const FILLS = [1.2, 1.55]; // the shapes that lose little when they are cropped to 4:3

// A picture that cannot be fetched gives way to the stand-in under it.
function settle(picture) {
  if (!picture.matches?.(".frame img")) return;
  const shape = picture.naturalWidth / picture.naturalHeight;
  picture.hidden = !picture.naturalWidth;
  picture.classList.toggle("fills", shape >= FILLS[0] && shape <= FILLS[1]);
}
for (const type of ["load", "error"]) document.addEventListener(type, (event) => settle(event.target), true);
for (const picture of document.querySelectorAll(".frame img")) {
  if (picture.dataset.sameAs) picture.src = document.getElementById(picture.dataset.sameAs).src;
  else if (picture.complete) settle(picture);
}

function open(card) {
  card.querySelector(".opens").focus(); // where the focus returns when the dialog closes
  card.querySelector("dialog").showModal();
}

// Go on to the dialog of a neighbour, or with 0 close this one.
function step(dialog, by) {
  const cards = [...(dialog.closest(".groups") ?? dialog.closest(".cards")).querySelectorAll(".card")];
  dialog.close();
  if (by) open(cards.at((cards.indexOf(dialog.closest(".card")) + by) % cards.length));
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest(".whole [data-step]");
  if (button) step(button.closest("dialog"), Number(button.dataset.step));
  else if (target.closest("button.opens")) open(target.closest(".card"));
});
document.addEventListener("keydown", ({ target, key, altKey }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && !altKey && target.closest?.(".whole")) step(target.closest(".whole"), by);
});
