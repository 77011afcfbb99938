// The service renders every screen. These modules fetch them, and send what a person does.

import "./feedback.js";
import "./search.js";
import { start } from "./navigation.js";

// A small picture is enlarged only so far, past which it would blur.
function limit(picture) {
  if (picture?.matches?.(".photo img") && picture.naturalWidth) picture.style.maxWidth = `${2 * picture.naturalWidth}px`;
}
document.addEventListener("load", (event) => limit(event.target), true);
limit(document.querySelector(".photo img"));

start();
