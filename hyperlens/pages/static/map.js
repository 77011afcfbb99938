// <photo-map>: Leaflet over our own sheets, with pins that step aside for one another.
const PIN = 25; // pixels
const FURTHEST = 5; // pins' widths from a true spot. A pin that finds no room there becomes a dot
const SUBURB = 30; // pixels from a larger town, within which a town is not named
const MANY_LANDMARKS = 12; // with fewer, the first view stays far enough out to show outlines
const MOST_NUMBERED = 24; // pins in view. The others are dots until they are pointed at
const MOST_NAMES = 18;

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
const dot = (at, className, radius = 2) => L.circleMarker(at, { className, radius, interactive: false });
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
    this.landmarks = JSON.parse(this.dataset.landmarks);
    map.fitBounds(bounds, { padding: [32, 32], maxZoom: this.landmarks.length < MANY_LANDMARKS ? CITY_ZOOM - 1 : CITY_ZOOM + 1 });
    map.createPane("names").style.zIndex = 450;
    for (const ring of rings) marker(spotOf(ring), ring, "names").addTo(map);
    for (const pin of this.pins) marker(spotOf(pin), pin).addTo(map);
    this.city = L.DomUtil.create("span", "city", this);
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
    const taken = [box(L.point(0, 0), 46, 76), box(L.point(0, size.y - 26), size.x, 26)];
    const claim = (room) => view.contains(room) && !taken.some((other) => other.overlaps(room)) && taken.push(room);
    this.marks.clearLayers();
    this.drawCity();
    const inView = this.pins.filter((pin) => view.contains(this.map.latLngToContainerPoint(spotOf(pin))));
    for (const pin of this.pins) {
      pin.classList.add("crowded");
      pin.style.translate = "";
    }
    const displaced = inView.slice(0, MOST_NUMBERED).filter((pin) => !this.placePin(pin, claim, ASIDE.slice(0, 1)));
    for (const pin of displaced) this.placePin(pin, claim, ASIDE);
    const names = new Set();
    for (const label of this.labels()) {
      if (names.size < MOST_NAMES && !names.has(label.name) && view.contains(label.at) && this.placeName(label, claim)) names.add(label.name);
    }
  }

  // Up close there are no outlines, so the collection's own places give a city its shape.
  drawCity() {
    const isClose = this.map.getZoom() >= CITY_ZOOM;
    const cities = [...this.querySelectorAll(".sheet")].flatMap((tile) => (isClose && tile.city) || []);
    this.city.textContent = cities.sort((a, b) => b.people - a.people)[0]?.name ?? "";
    for (const [, lat, lon, photographers] of isClose ? this.landmarks : []) {
      dot([lat, lon], "landmark", Math.min(1.5 + photographers ** 0.5 / 2.5, 8)).addTo(this.marks);
    }
  }

  placePin(pin, claim, offsets) {
    const spot = spotOf(pin), at = this.map.latLngToContainerPoint(spot);
    const width = Math.max(PIN, 11 + 8 * pin.textContent.length);
    const fits = (offset) => claim(box(at.add(offset).subtract([width / 2, PIN / 2]), width, PIN));
    const offset = offsets.find(fits);
    pin.classList.toggle("crowded", !offset);
    if (!offset || offset === ASIDE[0]) return Boolean(offset);
    pin.style.translate = `${offset.x}px ${offset.y}px`;
    L.polyline([spot, this.map.containerPointToLatLng(at.add(offset))], { className: "leader", interactive: false }).addTo(this.marks);
    dot(spot, "true-spot").addTo(this.marks);
    return true;
  }

  // The largest towns, then the pins' own places, the other towns, and landmarks.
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
    const named = (name, spot) => (name ? { name, at: this.map.latLngToContainerPoint(spot) } : []);
    const places = this.pins.flatMap((pin) => named(pin.dataset.place, spotOf(pin)));
    const landmarks = this.map.getZoom() < CITY_ZOOM ? [] : this.landmarks.flatMap(([name, lat, lon]) => named(name, [lat, lon]));
    return [...towns.filter(({ people }) => people >= 1e5).slice(0, 8), ...places, ...towns, ...landmarks];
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
