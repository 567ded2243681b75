// A button that has done its work often goes, or is disabled, and the keyboard's focus would go
// with it. The focus is given to the nearest part of the page that remains, so Tab goes on from there.
const AREAS = '[data-testid="stMain"], [data-testid="stSidebar"]';
const OPENER = '[data-testid="stPopoverButton"][aria-expanded="true"]';
// While the focus is outside a popover, Streamlit marks its stops with data-tabindex.
const STOPS = `:is(a[href], button, input, summary, textarea, [tabindex]):not(:disabled, [tabindex="-1"]),
  [data-tabindex]:not(:disabled)`;

// A popover's content stands at the end of the document, where Tab would reach it last.
function tabThroughPopover(event) {
  if (event.key !== "Tab") return;
  const opener = document.querySelector(OPENER);
  const body = document.querySelector('[data-testid="stPopoverBody"]');
  if (!opener || !body) return;
  const stops = [...body.querySelectorAll(STOPS)].filter((node) => node.offsetHeight > 0);
  const [from, to] = event.shiftKey ? [stops[0], opener] : [opener, stops[0]];
  if (to && event.target === from) {
    event.preventDefault();
    to.focus();
  } else if (!event.shiftKey && event.target === stops.at(-1)) {
    // The browser then goes on from the opener.
    opener.focus();
    opener.click();
  }
}

// On a phone the sidebar lies over the page, and would hide the one that was just chosen.
function uncoverPage(event) {
  if (event.target.closest?.('[data-testid="stSidebarNavLink"]') && innerWidth < 768)
    document.querySelector('[data-testid="stSidebarCollapseButton"] button')?.click();
}

export default function () {
  if (window.imbforestKeepsFocus) return;
  window.imbforestKeepsFocus = true;
  document.addEventListener("keydown", tabThroughPopover, true);
  document.addEventListener("click", uncoverPage);
  let trail = [];

  document.addEventListener("focusin", (event) => {
    trail = event.composedPath().filter((node) => node.closest?.(AREAS));
  });
  new MutationObserver(() => {
    const [held, ...around] = trail;
    const isGone = held && (!held.isConnected || held.disabled);
    if (!isGone || ![document.body, held].includes(document.activeElement)) return;
    const place = around.find((node) => node.offsetHeight > 0);
    place?.setAttribute("data-holds-focus", "");
    place?.setAttribute("tabindex", "-1");
    place?.focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled"] });
}
