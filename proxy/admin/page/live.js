// Keeps the inbox live, answers in place, and shows local times. The page works without it.
// All markup comes from the server: nothing here builds any from text.
"use strict";

const list = document.getElementById("holds");
const news = /** @type {HTMLElement} */ (document.getElementById("news"));
const title = document.title;
const mostCards = 60;
/** Counts the answers given here, so that an update from before one is dropped. */
let answers = 0;

/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
const all = (root, selector) => Array.from(root.querySelectorAll(selector));

/** @param {ParentNode} root */
function localise(root) {
  for (const time of all(root, "time")) {
    time.textContent = new Date(time.getAttribute("datetime") ?? "").toLocaleString([], { day: "numeric", month: "short", hour: "numeric", minute: "2-digit" });
  }
  for (const left of all(root, "[data-left]")) left.dataset.until = String(Date.now() + 1000 * Number(left.dataset.left));
}

/** @param {Response} response */
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

/**
 * Makes a change, and scrolls so that what the person is looking at stays where it was.
 * @param {() => void} change
 */
function inPlace(change) {
  const anchor = document.querySelector("article:hover, .paging:hover") ??
    (scrollY > 0 || matchMedia("(hover: none)").matches ? all(document, "article").find((card) => card.getBoundingClientRect().bottom > 0) : null);
  const before = anchor?.getBoundingClientRect().top ?? 0;
  change();
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - before);
}

/**
 * Shows a card's new state. It keeps its size, so that no other card's button slides under a click.
 * @param {HTMLElement} card
 * @param {HTMLElement} next
 */
function refresh(card, next) {
  localise(next);
  const [details, nextDetails] = [card, next].map((c) => /** @type {HTMLDetailsElement} */ (c.querySelector("details")));
  const focus = card.contains(document.activeElement) ? document.activeElement : null;
  card.style.minHeight = details.open ? `${card.offsetHeight}px` : "";
  for (const name of ["pending", "waiting"]) card.classList.toggle(name, next.classList.contains(name));
  card.dataset.version = next.dataset.version;
  if (!next.querySelector("[type=checkbox]")) card.querySelector("[type=checkbox]")?.remove();
  // The call itself never changes, so what the person is reading stays, scrolled as it was.
  const parts = next.querySelector(".columns") ? [".when", ".answers", ".more"] : [".when", ".body"];
  card.querySelector("[role=alert]")?.remove();
  if (parts.length > 2) card.querySelector(".answers")?.before(...all(next, "[role=alert]"));
  for (const part of parts) card.querySelector(part)?.replaceWith(nextDetails.querySelector(part) ?? "");
  if (focus && !focus.isConnected) {
    const name = focus.getAttribute("name");
    all(card, `button[name="${name}"]`).concat(all(card, "[role=status]"))[0]?.focus({ preventScroll: true });
  }
}

/**
 * @param {HTMLElement} list
 * @param {HTMLElement} update
 */
function apply(list, update) {
  const order = (update.dataset.order ?? "").split(" ").map((id) => `hold-${id}`);
  const wasEmpty = !list.querySelector("article");
  for (const next of all(update, "article").reverse()) {
    const card = document.getElementById(next.id);
    if (card) {
      refresh(card, next);
      continue;
    }
    localise(next);
    next.querySelector("details")?.toggleAttribute("open", wasEmpty);
    const below = order.slice(order.indexOf(next.id) + 1).map((id) => document.getElementById(id)).find(Boolean) ?? list.querySelector(".empty");
    (below?.previousElementSibling?.matches(".alike") ? below.previousElementSibling : below)?.before(next);
    next.dataset.unseen = "";
  }
  for (const id of (update.dataset.gone ?? "").split(" ")) {
    const card = document.getElementById(`hold-${id}`);
    if (!card) continue;
    card.classList.remove("pending", "waiting");
    delete card.dataset.version;
    for (const part of all(card, ".when, .answers")) part.textContent = "Expired. Nothing was sent.";
  }
  for (const card of all(list, "article").slice(mostCards)) if (!card.matches(":hover, :focus-within, :has([open], :checked)")) card.remove();
}

/** @param {HTMLElement} list */
async function poll(list) {
  const query = new URLSearchParams(location.search);
  query.set("shown", all(list, "[data-version]").map((card) => `${card.id.slice("hold-".length)}:${card.dataset.version}`).join(" "));
  query.set("only", list.dataset.only ?? "");
  const answered = answers;
  const page = await fetch(`${document.body.dataset.base}live?${query}`, { signal: AbortSignal.timeout(10_000) }).then(parse).catch(() => null);
  const update = page?.getElementById("update");
  if (update && answered === answers) {
    inPlace(() => apply(list, update));
    const total = document.getElementById("total");
    if (total) total.textContent = update.dataset.total ?? "";
    if (title.startsWith("Inbox")) document.title = update.dataset.total === "0" ? title : `(${update.dataset.total}) ${title}`;
  }
  const top = news.parentElement?.getBoundingClientRect().bottom ?? 0;
  for (const card of all(list, "[data-unseen]")) {
    const y = card.getBoundingClientRect().top;
    if (y >= top && y < innerHeight || !card.matches(".pending")) delete card.dataset.unseen;
  }
  const unseen = all(list, "[data-unseen]").length;
  const text = !update ? "Not up to date. Reload the page." : unseen > 0 ? `${unseen} new: show` : "";
  if (news.textContent !== text) news.textContent = text;
  setTimeout(poll, 800, list);
}

news.addEventListener("click", () => {
  const card = document.querySelector("[data-unseen]");
  if (card) card.scrollIntoView({ block: "center" });
  else location.reload();
});

// The second half of a double click answers nothing.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.preventDefault();
});

document.addEventListener("submit", async (event) => {
  const button = /** @type {HTMLButtonElement} */ (event.submitter);
  const card = button?.closest("article");
  if (!card) return;
  event.preventDefault();
  answers++;
  const action = button.getAttribute("formaction") ?? button.form?.action ?? "";
  const page = await fetch(action, { method: "POST" }).then(parse).catch(() => null);
  answers++;
  const next = page?.querySelector("article");
  if (next) inPlace(() => refresh(card, next));
  else all(card, "[role=status]")[0].textContent = page?.querySelector("[role=alert]")?.textContent ?? "belay did not answer. Reload the page to see where this call stands.";
});

// A grant is given on the terms that are put in words, so those follow the form.
document.querySelector(".terms:not([method])")?.addEventListener("change", (event) => /** @type {HTMLFormElement} */ (event.currentTarget).submit());

document.addEventListener("toggle", (event) => /** @type {HTMLElement} */ (event.target).parentElement?.style.removeProperty("min-height"), true);

setInterval(() => {
  for (const left of all(document, "[data-until]")) left.textContent = `${Math.max(0, Math.round((Number(left.dataset.until) - Date.now()) / 1000))} s left`;
}, 500);

localise(document);
if (list) setTimeout(poll, 800, list);
