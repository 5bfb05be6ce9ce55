// Keys, live lists and copying. Every page works without this.

const POLL_MS = 2000;
const TYPING_PAUSE_MS = 120;
// A deciding key or click that comes sooner was meant for the page before.
const READING_MS = 500;
const root = document.documentElement;
root.classList.add("scripted");
root.dataset.theme = localStorage.getItem("theme") ?? "";

/** @param {string} selector @returns {HTMLElement[]} */
function all(selector) {
  return [...document.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);
}

let latestFetch = 0;

/**
 * Replaces the parts that `selector` picks with those of the page at `url`. The focus stays.
 * @param {string} url @param {string} selector @returns {Promise<boolean>} false if a later one overtook it
 */
async function refresh(url, selector) {
  const mine = ++latestFetch;
  const text = await (await fetch(url)).text();
  if (mine !== latestFetch) return false;
  const fresh = new DOMParser().parseFromString(text, "text/html");
  const focused = document.activeElement?.closest(selector) && document.activeElement.getAttribute("href");
  for (const part of all(selector)) {
    const twin = fresh.getElementById(part.id);
    if (twin) part.replaceWith(twin);
  }
  if (focused)
    all(`[href="${CSS.escape(focused)}"]`)
      .at(-1)
      ?.focus();
  return true;
}

/** A diff is never among the live parts: what is accepted is what was read. @returns {Promise<void>} */
async function poll() {
  try {
    const pulse = document.hidden ? document.body.dataset.pulse : await (await fetch("pulse")).text();
    if (pulse !== document.body.dataset.pulse && (await refresh(location.href, "[data-live]"))) {
      document.body.dataset.pulse = pulse;
    }
    root.classList.remove("offline");
  } catch {
    root.classList.add("offline");
  }
  setTimeout(poll, POLL_MS);
}
setTimeout(poll, POLL_MS);

/** @param {number} step @returns {void} */
function moveFocus(step) {
  const rows = all("[data-row]");
  const place = document.activeElement instanceof HTMLElement ? rows.indexOf(document.activeElement) : -1;
  if (rows.length === 0) scrollBy(0, step * 80);
  rows[Math.min(Math.max(place + step, 0), rows.length - 1)]?.focus();
}

document.addEventListener("keydown", (event) => {
  const field = event.target instanceof Element ? event.target.closest("input, textarea, select") : null;
  if (event.isComposing) return;
  if (field instanceof HTMLElement) {
    if (event.key === "Escape") field.blur();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.closest("form")?.requestSubmit();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  // With a Korean or Russian layout on, a key still means the letter that is printed on it.
  const key = /^[ -~]+$/.test(event.key) ? event.key : event.code.replace(/^Key/, "").toLowerCase();
  if (key === "j" || key === "k") return moveFocus(key === "j" ? 1 : -1);
  const [control] = all(`[data-key="${CSS.escape(key)}"]`);
  // A key that is held down must not decide the next proposal too.
  if (!control || event.repeat) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) control.focus();
  else control.click();
});

let typing = 0;
document.addEventListener("input", (event) => {
  const form = event.target instanceof Element ? event.target.closest("form[data-instant]") : null;
  if (!(form instanceof HTMLFormElement)) return;
  const url = new URL(form.action);
  for (const [name, value] of new FormData(form)) if (value) url.searchParams.set(name, String(value));
  clearTimeout(typing);
  typing = setTimeout(() => {
    history.replaceState(null, "", url);
    void refresh(url.href, "#results");
  }, TYPING_PAUSE_MS);
});

let shownAt = Number.POSITIVE_INFINITY;
/** Notes when the page is next painted, which a hidden tab is not. @returns {void} */
function startReading() {
  shownAt = Number.POSITIVE_INFINITY;
  requestAnimationFrame(() => {
    shownAt = performance.now();
  });
}
addEventListener("pageshow", startReading);

document.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement) || event.target.method !== "post") return;
  const isTooSoon = event.target.hasAttribute("data-decides") && performance.now() - shownAt < READING_MS;
  for (const cue of all("#too-soon")) cue.hidden = !isTooSoon;
  if (isTooSoon) return event.preventDefault();
  if (root.classList.contains("busy")) event.preventDefault();
  root.classList.add("busy");
});
addEventListener("pageshow", () => root.classList.remove("busy"));

/** @param {HTMLAnchorElement} link @returns {Promise<void>} */
async function copy(link) {
  try {
    await navigator.clipboard.writeText(await (await fetch(link.href)).text());
    all("#copied")[0]?.replaceChildren("Copied. Paste it into any agent.");
  } catch {
    location.href = link.href;
  }
}

document.addEventListener("click", (event) => {
  const control = event.target instanceof Element ? event.target.closest("#theme, [data-copy]") : null;
  if (control instanceof HTMLAnchorElement) {
    event.preventDefault();
    void copy(control);
  } else if (control) {
    const isDark = root.dataset.theme
      ? root.dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    localStorage.setItem("theme", root.dataset.theme);
  }
});
