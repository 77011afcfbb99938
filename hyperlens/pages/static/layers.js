// The map's two grounds: outlines from our own sheets, and OpenStreetMap's tiles.
const LEVELS = [9, 6, 3, 0]; // of the sheets, the most detailed first
const TILE = 256; // pixels
const CITY_ZOOM = 12;
const EQUATOR = 40075e3; // metres
const BUILT_UP = 11; // a town's radius in metres, over the root of its population

const sheets = new Map();
let saved;

// A saved page holds its sheets, and the app serves them.
function sheet(key, address) {
  saved ??= JSON.parse(document.getElementById("sheets")?.textContent ?? "{}");
  if (!address) return saved[key];
  if (!sheets.has(key)) {
    const lost = () => void sheets.delete(key);
    sheets.set(key, fetch(`${address}/${key}`).then((reply) => (reply.ok ? reply.json() : lost()), lost));
  }
  return sheets.get(key);
}

// The best sheet for a tile, with the tile's corner and side in that sheet's units.
async function under({ x, y, z }, address) {
  for (const level of LEVELS.filter((level) => level <= z)) {
    const across = 2 ** (z - level);
    const found = await sheet(`${level}/${Math.floor(x / across)}/${Math.floor(y / across)}`, address);
    const side = found?.units / across;
    if (found) return { ...found, side, left: (x % across) * side, top: (y % across) * side };
  }
}

function shape(parent, name, attributes) {
  const element = parent.appendChild(L.SVG.create(name));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

const Outlines = L.GridLayer.extend({
  createTile(coords, done) {
    const tile = L.DomUtil.create("div", "sheet");
    under(coords, this.options.address).then((found) => {
      if (found) this.draw(tile, coords, found);
      done(null, tile);
    });
    return tile;
  },

  draw(tile, { y, z }, { paths: { gshhs, ...lines }, towns, side, left, top }) {
    const svg = shape(tile, "svg", { viewBox: [left, top, side, side], width: TILE, height: TILE, "aria-hidden": true });
    const perMetre = (side * 2 ** z * Math.cosh(Math.PI * (1 - (2 * y + 1) / 2 ** z))) / EQUATOR;
    shape(svg, "path", { class: "gshhs", d: gshhs });
    if (z >= 8) {
      const id = `land-${L.stamp(tile)}`;
      shape(shape(svg, "clipPath", { id }), "path", { d: gshhs, "clip-rule": "evenodd" });
      const fading = shape(svg, "radialGradient", { id: `${id}-town` });
      for (const [offset, opacity] of [[0.4, 1], [1, 0]]) shape(fading, "stop", { offset, "stop-opacity": opacity });
      const areas = shape(svg, "g", { fill: `url(#${id}-town)`, "clip-path": `url(#${id})` });
      for (const [name, cx, cy, people] of towns) {
        const r = BUILT_UP * people ** 0.5 * perMetre;
        const away = Math.hypot(cx - left - side / 2, cy - top - side / 2);
        if (away < r + side) shape(areas, "circle", { cx, cy, r });
        if (away < r) tile.city ??= { name, people };
      }
    }
    for (const [layer, d] of Object.entries(lines)) {
      // A river is clutter from afar, and up close it would run through the wrong streets.
      if (layer !== "rivers" || (z >= 7 && z < CITY_ZOOM)) shape(svg, "path", { class: layer, d });
    }
    tile.towns = towns
      .map(([name, x, y, people]) => ({ name, people, at: L.point(x - left, y - top).multiplyBy(TILE / side) }))
      .filter(({ at }) => at.x >= 0 && at.y >= 0 && at.x < TILE && at.y < TILE);
  },
});

// A refusal comes as a picture too, so a tile is drawn only once its status is known to be good.
const Streets = L.GridLayer.extend({
  createTile({ x, y, z }, done) {
    const tile = Object.assign(new Image(), { alt: "" });
    fetch(`https://tile.openstreetmap.org/${z}/${x}/${y}.png`, { referrerPolicy: "strict-origin" })
      .then(async (reply) => {
        if (!reply.ok) throw new Error(`HTTP ${reply.status}`);
        tile.src = URL.createObjectURL(await reply.blob());
        await tile.decode().finally(() => URL.revokeObjectURL(tile.src));
      })
      .then(() => done(null, tile), (error) => done(error, tile));
    return tile;
  },
});
