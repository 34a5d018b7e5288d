// The server renders everything. This script refetches the page when a file changes or a link is followed, and patches
// only the DOM nodes that differ, which preserves the scroll position, focus and text selection.

const root = document.documentElement;
const getSearchInput = () => document.querySelector("input[type=search]");

function patchNode(oldNode, newNode) {
  if (oldNode.isEqualNode(newNode)) return;
  if (oldNode.nodeName !== newNode.nodeName || oldNode.id !== newNode.id) return oldNode.replaceWith(newNode);
  if (oldNode.nodeType !== Node.ELEMENT_NODE) return void (oldNode.nodeValue = newNode.nodeValue);
  for (const name of new Set([...oldNode.getAttributeNames(), ...newNode.getAttributeNames()])) {
    const value = newNode.getAttribute(name);
    if (name === "open" || value === oldNode.getAttribute(name)) continue; // the user controls "open"
    if (value === null) oldNode.removeAttribute(name);
    else oldNode.setAttribute(name, value);
  }
  const [oldChildren, newChildren] = [[...oldNode.childNodes], [...newNode.childNodes]];
  newChildren.forEach((child, i) => (oldChildren[i] ? patchNode(oldChildren[i], child) : oldNode.append(child)));
  oldChildren.slice(newChildren.length).forEach((child) => child.remove());
}

let pendingFetch = null;
let needsRefresh = false;
let refreshTimer;

// Calls during a fetch are coalesced into one further fetch.
function refreshPage() {
  needsRefresh = true;
  pendingFetch ??= (async () => {
    while (needsRefresh) {
      needsRefresh = false;
      await loadPage(location.href).catch(() => (root.dataset.connection = "off"));
    }
    pendingFetch = null;
  })();
  return pendingFetch;
}

async function loadPage(url) {
  const html = await (await fetch(url)).text();
  if (url !== location.href) return void (needsRefresh = true);
  const page = new DOMParser().parseFromString(html, "text/html");
  document.title = page.title;
  patchNode(document.body, page.body);
  clearTimeout(refreshTimer);
  const seconds = document.body.dataset.refresh;
  if (seconds && !document.hidden) refreshTimer = setTimeout(refreshPage, seconds * 1000);
}

// A browser allows six connections per host, so a hidden tab closes its event stream.
let eventSource;
function connectEventSource() {
  eventSource?.close();
  if (document.hidden) return;
  eventSource = new EventSource("/events");
  eventSource.onerror = () => (root.dataset.connection = "off");
  eventSource.onmessage = () => {
    root.dataset.connection = "on";
    refreshPage();
  };
}

function scrollSelectionIntoView() {
  const selections = [["#roadmap", "[aria-current]"], [".scroll", ".card[aria-current]"]];
  for (const [containerSelector, itemSelector] of selections) {
    const container = document.querySelector(containerSelector);
    const itemRect = container?.querySelector(itemSelector)?.getBoundingClientRect();
    if (!itemRect) continue;
    const containerRect = container.getBoundingClientRect();
    if (itemRect.top < containerRect.top || itemRect.bottom > containerRect.bottom) {
      container.scrollTop += itemRect.top - containerRect.top - containerRect.height / 2;
    }
    if (itemRect.left < containerRect.left || itemRect.right > containerRect.right) {
      container.scrollLeft += itemRect.right - containerRect.right + 24;
    }
  }
}

async function handleNavigation() {
  getSearchInput().value = new URLSearchParams(location.search).get("q") ?? "";
  await refreshPage();
  scrollSelectionIntoView();
}

document.addEventListener("click", async (event) => {
  const command = event.target.closest(".command");
  if (command) {
    await navigator.clipboard.writeText(command.value);
    command.classList.add("copied");
    setTimeout(() => command.classList.remove("copied"), 1200);
  }
  const link = event.target.closest("a[href^='/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const [inGraph, inCriteria] = [link.closest("#graph"), link.closest("#criteria")];
  history.pushState(null, "", link.href);
  await handleNavigation();
  if (inCriteria) document.querySelector("#task")?.scrollIntoView({ block: "nearest" });
  else if (!inGraph) scrollTo(0, 0);
});

document.addEventListener("input", (event) => {
  const url = new URL(location.href);
  if (event.target.value) url.searchParams.set("q", event.target.value);
  else url.searchParams.delete("q");
  history.replaceState(null, "", url);
  refreshPage();
});

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  await pendingFetch;
  document.querySelector(".plans li:not(.more) a")?.click();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === getSearchInput()) return;
  event.preventDefault();
  getSearchInput().focus();
});

addEventListener("popstate", handleNavigation);
document.addEventListener("visibilitychange", connectEventSource);
connectEventSource();
scrollSelectionIntoView();
