// <photo-map>: Leaflet over our own sheets, with pins that step aside for one another.
(() => {
  const LEVELS = [9, 6, 3, 0]; // of the sheets, the most detailed first
  const TILE = 256, PIN = 25, FURTHEST = 5; // pixels, pixels, and pins' widths from a true spot
  const SUBURB = 30; // pixels from a larger town, within which a town is not named
  const FIRST_ZOOM = 14, LONE_ZOOM = 10, MOST_NAMES = 18;
  const EQUATOR = 40075e3, BUILT_UP = 8; // metres, and a town's radius over the root of its people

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
        const areas = shape(svg, "g", { class: "built-up", "clip-path": `url(#${id})` });
        for (const [, cx, cy, people] of towns) shape(areas, "circle", { cx, cy, r: BUILT_UP * people ** 0.5 * perMetre });
      }
      for (const [layer, d] of Object.entries(lines)) if (z >= 7 || layer !== "rivers") shape(svg, "path", { class: layer, d });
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

  // Offsets from a true spot, the nearest first.
  const ASIDE = [L.point(0, 0)];
  for (let ring = 1; ring <= FURTHEST; ring += 0.5) {
    for (let turn = 0; turn < 12 * ring; turn++) {
      const angle = (turn * Math.PI) / (6 * ring) - Math.PI / 3;
      ASIDE.push(L.point(Math.cos(angle), Math.sin(angle)).multiplyBy(ring * (PIN + 2)).round());
    }
  }

  const box = (corner, width, height) => L.bounds(corner, corner.add([width, height]));
  const spotOf = ({ dataset }) => L.latLng(dataset.lat, dataset.lon);
  const marker = (at, html, pane = "markerPane") =>
    L.marker(at, { icon: L.divIcon({ html, className: "spot", iconSize: [0, 0] }), keyboard: false, interactive: false, pane });
  const dot = (at, className) => L.circleMarker(at, { className, radius: 2, interactive: false });
  const nearby = new IntersectionObserver(
    (entries) => entries.forEach((entry) => entry.isIntersecting && entry.target.start()),
    { rootMargin: "600px" },
  );

  class PhotoMap extends HTMLElement {
    connectedCallback() {
      nearby.observe(this);
    }

    disconnectedCallback() {
      nearby.unobserve(this);
    }

    start() {
      if (this.map) return;
      this.pins = [...this.querySelectorAll(".pin")];
      const rings = [...this.querySelectorAll(".ring")];
      const options = { maxZoom: 18, scrollWheelZoom: false, attributionControl: false, fadeAnimation: false, trackResize: false };
      const map = (this.map = L.map(this, options));
      const bounds = L.latLngBounds(this.pins.map(spotOf));
      const isLone = bounds.getNorthEast().distanceTo(bounds.getSouthWest()) < 50;
      map.fitBounds(bounds, { padding: [32, 32], maxZoom: isLone ? LONE_ZOOM : FIRST_ZOOM });
      map.createPane("names").style.zIndex = 450;
      for (const ring of rings) marker(spotOf(ring), ring, "names").addTo(map);
      for (const pin of this.pins) marker(spotOf(pin), pin).addTo(map);
      L.control.scale({ imperial: false }).addTo(map);
      this.marks = L.layerGroup().addTo(map);
      this.outlines = new Outlines({ address: this.dataset.sheets, keepBuffer: 0 });
      this.outlines.on("load", () => this.arrange()).addTo(map);
      map.on("moveend", () => this.arrange());
      this.addEventListener("focusin", ({ target }) => {
        map.scrollWheelZoom.enable();
        if (target.matches(".pin:focus-visible")) this.reveal(target);
      });
      this.addEventListener("focusout", () => map.scrollWheelZoom.disable());
      new ResizeObserver(() => this.clientWidth && map.invalidateSize()).observe(this);
      this.arrange();
    }

    reveal(pin) {
      this.map.panInside(spotOf(pin), { padding: [16, 16], animate: false });
    }

    // Pins, and then names, take the first free room. The controls have theirs already.
    arrange() {
      const size = this.map.getSize();
      const view = L.bounds([0, 0], size);
      const taken = [box(L.point(0, 0), 46, 76), box(L.point(0, size.y - 26), 110, 26)];
      const claim = (room) => view.contains(room) && !taken.some((other) => other.overlaps(room)) && taken.push(room);
      this.marks.clearLayers();
      const displaced = this.pins.filter((pin) => !this.placePin(pin, view, claim, ASIDE.slice(0, 1)));
      for (const pin of displaced) this.placePin(pin, view, claim, ASIDE);
      const names = new Set();
      for (const label of this.labels()) {
        if (names.size < MOST_NAMES && !names.has(label.name) && view.contains(label.at) && this.placeName(label, claim)) names.add(label.name);
      }
    }

    placePin(pin, view, claim, offsets) {
      const spot = spotOf(pin), at = this.map.latLngToContainerPoint(spot);
      const width = Math.max(PIN, 11 + 8 * pin.textContent.length);
      const fits = (offset) => claim(box(at.add(offset).subtract([width / 2, PIN / 2]), width, PIN));
      const offset = view.contains(at) ? offsets.find(fits) : ASIDE[0];
      pin.classList.toggle("crowded", !offset);
      pin.style.translate = offset ? `${offset.x}px ${offset.y}px` : "";
      if (!offset || offset === ASIDE[0]) return Boolean(offset);
      L.polyline([spot, this.map.containerPointToLatLng(at.add(offset))], { className: "leader", interactive: false }).addTo(this.marks);
      dot(spot, "true-spot").addTo(this.marks);
      return true;
    }

    // The largest towns, then the pins' own places, then the other towns.
    labels() {
      const origin = this.getBoundingClientRect();
      const known = [...this.querySelectorAll(".sheet")].flatMap((tile) => {
        const { left, top, width } = tile.getBoundingClientRect();
        const corner = [left - origin.left, top - origin.top];
        return Math.round(width) === TILE ? (tile.towns ?? []).map((town) => ({ ...town, at: town.at.add(corner) })) : [];
      });
      const towns = [];
      for (const town of known.sort((a, b) => b.people - a.people)) {
        if (towns.every((larger) => larger.at.distanceTo(town.at) > SUBURB)) towns.push(town);
      }
      const places = this.pins
        .map((pin) => ({ name: pin.dataset.place.split(",")[0], at: this.map.latLngToContainerPoint(spotOf(pin)) }))
        .filter(({ name }) => /^(?!near )\D/.test(name));
      return [...towns.filter(({ people }) => people >= 1e5).slice(0, 8), ...places, ...towns];
    }

    placeName({ name, at, people }, claim) {
      const width = 6.4 * name.length + 6;
      const sides = [[5, -7], [-width, -7], [-width / 2, 14], [-width / 2, -28], [16, -7], [-width - 12, -7]];
      const side = sides.find((side) => claim(box(at.add(side).subtract([0, 2]), width, 18)));
      if (!side) return false;
      const label = L.DomUtil.create("span", `town ${people >= 1e5 ? "major" : people === undefined ? "place" : ""}`);
      label.textContent = name;
      label.ariaHidden = true;
      marker(this.map.containerPointToLatLng(at.add(side)), label, "names").addTo(this.marks);
      if (people !== undefined) dot(this.map.containerPointToLatLng(at), "town-dot").addTo(this.marks);
      return true;
    }

    // Tiles tell a third party where the results are, so they wait for the reader's word.
    loadStreets() {
      const part = (selector) => this.closest(".map").querySelector(selector);
      // OpenStreetMap's policy requires a Referer, which only a page from a web server can send.
      const isServed = location.protocol.startsWith("http");
      const notice = part(isServed ? ".credit" : ".needs-server");
      part(".streets").hidden = true;
      notice.hidden = false;
      notice.focus();
      if (!isServed) return;
      this.start();
      new Streets({ zIndex: 2 })
        .on("tileload", () => this.classList.toggle("with-streets", part(".refused").hidden))
        .on("tileerror", () => {
          part(".refused").hidden = false;
          this.classList.remove("with-streets");
        })
        .addTo(this.map);
    }
  }
  customElements.define("photo-map", PhotoMap);

  // A card leads to its pin and a pin to its card, and pointing at either lights the other.
  const partner = (element) =>
    element?.id && document.getElementById(element.matches(".pin") ? element.id.slice(0, -4) : `${element.id}-pin`);

  document.addEventListener("click", (event) => {
    const { target } = event;
    if (target.closest(".map .streets")) target.closest(".map").querySelector("photo-map").loadStreets();
    const other = target.closest(".locate, a.pin") && partner(target.closest(".card, .pin"));
    if (!other) return;
    event.preventDefault();
    const map = other.closest("photo-map");
    map?.start();
    map?.reveal(other);
    (map ?? other).scrollIntoView({ block: "nearest" });
    other.focus({ preventScroll: true });
  });
  for (const type of ["pointerover", "pointerout"]) {
    document.addEventListener(type, ({ target }) => {
      const other = partner(target.closest?.(".card, .pin"));
      if (other) other.classList.toggle("lit", type === "pointerover");
    });
  }
})();
