
// A picture that cannot be fetched gives way to the stand-in under it.
for (const picture of document.querySelectorAll(".frame img")) {
  const same = picture.dataset.sameAs;
  if (same) picture.src = document.getElementById(same).src;
  else if (picture.complete && !picture.naturalWidth) picture.hidden = true;
  picture.addEventListener("error", () => (picture.hidden = true));
  picture.addEventListener("load", () => (picture.hidden = false));
}

// Tiles tell a third party where the results are, so they wait for the reader's word.
for (const map of document.querySelectorAll(".map")) {
  const button = map.querySelector("button");
  button.hidden = false;
  button.addEventListener("click", () => {
    for (const tile of map.querySelectorAll("[data-tile]")) {
      tile.addEventListener("error", () => tile.remove());
      tile.setAttribute("href", `https://tile.openstreetmap.org/${tile.dataset.tile}.png`);
    }
    const credit = map.querySelector(".credit");
    button.hidden = true;
    credit.hidden = false;
    credit.focus();
  });
}
