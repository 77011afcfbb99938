// The one line at the foot of the window that says what has just happened.

const toast = document.getElementById("toast");
const [text, button] = [toast.querySelector("[role=status]"), toast.querySelector("button")];
const SECONDS = 8;
let timer;

export function say(message, label, action) {
  text.textContent = message;
  button.textContent = label ?? "";
  button.hidden = !label;
  button.onclick = () => {
    hush();
    action();
  };
  toast.classList.add("is-shown");
  clearTimeout(timer);
  timer = setInterval(() => toast.matches(":hover, :focus-within") || hush(), 1000 * SECONDS);
}

export function hush() {
  clearInterval(timer);
  toast.classList.remove("is-shown");
  text.textContent = "";
  button.hidden = true;
}
