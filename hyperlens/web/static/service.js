// Requests to the service. Whatever goes wrong becomes an error whose message a person can read.

const GONE = "Hyperlens does not answer. Check that `hyperlens serve` is still running.";
const SIGNED_OUT = "You are signed out. Reload the page to see how to sign in.";

async function request(url, options) {
  try {
    const reply = await fetch(url, options);
    return { status: reply.status, ok: reply.ok, text: await reply.text() };
  } catch (error) {
    throw options.signal?.aborted ? error : new Error(GONE);
  }
}

export function parse(text) {
  return new DOMParser().parseFromString(text, "text/html");
}

function failure({ status, text }) {
  const said = parse(text).querySelector("[data-problem]")?.textContent;
  return new Error(status === 401 ? SIGNED_OUT : (said ?? `The service answered with ${status}.`));
}

// A whole screen, which may be one that explains an error. A search by picture posts its picture.
export async function getScreen(url, { signal, picture } = {}) {
  const isByPicture = picture && new URL(url, location).searchParams.has("picture");
  const reply = await request(url, { signal, ...(isByPicture && { method: "POST", body: picture }) });
  signal?.throwIfAborted();
  return { ...reply, page: parse(reply.text) };
}

export async function getPart(url, options) {
  const reply = await getScreen(url, options);
  if (!reply.ok) throw failure(reply);
  return reply.page.body;
}

// The address of one of the app's actions or screens, for whomever the current screen is being.
export function asNow(path, parameters = {}) {
  const as = document.getElementById("who").dataset.as;
  const given = Object.entries({ ...parameters, as }).filter(([, value]) => value);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export async function post(url, body = {}) {
  const reply = await request(url, { method: "POST", body: JSON.stringify(body) });
  if (!reply.ok) throw failure(reply);
  return JSON.parse(reply.text);
}
