
// A picture that cannot be fetched gives way to the stand-in under it.
for (const picture of document.querySelectorAll(".frame img")) {
  const same = picture.dataset.sameAs;
  if (same) picture.src = document.getElementById(same).src;
  else if (picture.complete && !picture.naturalWidth) picture.hidden = true;
  picture.addEventListener("error", () => (picture.hidden = true));
  picture.addEventListener("load", () => (picture.hidden = false));
}

// A refusal comes as a picture too, so a tile is drawn only once its status is known to be good.
async function drawTile(tile) {
  const address = `https://tile.openstreetmap.org/${tile.dataset.tile}.png`;
  const reply = await fetch(address, { referrerPolicy: "strict-origin" });
  if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
  tile.setAttribute("href", URL.createObjectURL(await reply.blob()));
}

// Tiles tell a third party where the results are, so they wait for the reader's word.
for (const map of document.querySelectorAll(".map")) {
  const button = map.querySelector("button");
  const show = (selector) => {
    map.querySelector(selector).hidden = false;
    map.querySelector(selector).focus();
  };
  button.hidden = false;
  button.addEventListener("click", async () => {
    button.hidden = true;
    // OpenStreetMap's policy requires a Referer, which only a page from a web server can send.
    if (!location.protocol.startsWith("http")) return show(".needs-server");
    show(".credit");
    const tiles = await Promise.allSettled([...map.querySelectorAll("[data-tile]")].map(drawTile));
    if (tiles.some((tile) => tile.status === "rejected")) show(".refused");
  });
}
