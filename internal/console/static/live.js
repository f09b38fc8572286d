// Refreshes a live page while it is in view. All else works without this file.
"use strict";

const refreshMs = 2000;
const patienceMs = 20000;
const main = document.querySelector("main");
const controls = () => [...main.querySelectorAll("a, button, summary, [tabindex]")];
const scrollers = () => [...main.querySelectorAll(".scroll")];

let shown = main.innerHTML;
let pressing = false;
addEventListener("pointerdown", () => (pressing = true));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (pressing = false));

// A refresh must not take away what someone is filling in, reading or copying.
const inUse = () => pressing || main.querySelector("details[open]") || getSelection().type === "Range";

function show(fresh) {
  const focused = document.activeElement;
  const place = controls().indexOf(focused);
  const offsets = scrollers().map((box) => box.scrollLeft);
  shown = fresh.innerHTML;
  main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
  main.replaceChildren(...fresh.childNodes);
  scrollers().forEach((box, i) => (box.scrollLeft = offsets[i] ?? 0));
  // Only the same control gets the focus back, so Enter never does something else.
  const successor = controls()[place];
  if (successor?.cloneNode().isEqualNode(focused.cloneNode())) successor.focus({ preventScroll: true });
}

async function refresh() {
  if (!document.hidden && !inUse() && main.hasAttribute("data-live")) {
    const stale = document.getElementById("stale");
    try {
      const response = await fetch(location.href, { signal: AbortSignal.timeout(patienceMs) });
      if (response.status === 401) return location.reload();
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.querySelector("main");
      if (fresh.innerHTML !== shown && !inUse()) show(fresh);
      document.title = page.title;
      stale.hidden = true;
    } catch {
      stale.hidden = false;
    }
  }
  setTimeout(refresh, refreshMs);
}
setTimeout(refresh, refreshMs);

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
});
