const isLessons = (path) => path.endsWith("/lessons");

// A connection that comes back may lead to a new session, and Streamlit runs nothing until the next
// click. So ask for a run.
function runOnReconnecting(own) {
  const app = document.querySelector('[data-testid="stApp"]');
  if (!app) return;
  new MutationObserver(() => {
    if (app.dataset.testConnectionState === "CONNECTED") own.tell("reconnected", Date.now());
  }).observe(app, { attributeFilter: ["data-test-connection-state"] });
}

// Back can load an address from before a reload afresh, with the choices of that time. So the tab
// notes which visit wrote each address, and that visit's latest. True if it is leaving for that.
function catchUp(own) {
  const noted = (key) => JSON.parse(sessionStorage.getItem(key));
  const [arrival] = performance.getEntriesByType("navigation");
  const then = noted(`writer of ${new URL(arrival.name).search}`);
  own.visit = then?.visit ?? String(Math.random());
  const now = noted(`state of ${own.visit}`);
  if (arrival.type !== "back_forward" || !now || now.shared === then.shared) return false;
  const address = new URL(location.href);
  // A lesson may use the name of a choice, so there the token brings the choices.
  const forLessons = `${now.shared}&work=${now.token}&${then.lesson}`;
  address.search = isLessons(address.pathname) ? forLessons : now.shared;
  location.replace(address);
  return true;
}

// Streamlit empties the query on a change of page, and adds a step to the history for each change
// of it. Here only another page is a step, and the query is always ours.
function takeOverTheAddress(own) {
  const [push, replace] = [history.pushState.bind(history), history.replaceState.bind(history)];
  own.write = (to, isStep) => {
    const address = new URL(to ?? location.href, location.href);
    address.search = isLessons(address.pathname) ? own.data.lessons : own.data.shared;
    (isStep ? push : replace)(history.state, "", address);
    const { shared, lesson, token } = own.data;
    const note = JSON.stringify({ visit: own.visit, shared, lesson, token });
    for (const key of [`writer of ${address.search}`, `state of ${own.visit}`])
      sessionStorage.setItem(key, note);
  };
  history.pushState = (_state, _title, to) =>
    own.write(to, new URL(to, location.href).pathname !== location.pathname);
  history.replaceState = (_state, _title, to) => own.write(to, false);
  window.addEventListener("popstate", () => {
    if (!isLessons(location.pathname)) return own.write(null, false);
    own.isGoingBack = true;
    own.tell("went", { query: location.search.slice(1), at: Date.now() });
  });
}

// Streamlit keeps the theme under the path at which the app was opened, so a reload on another page
// would forget it.
function shareTheTheme(own) {
  const setItem = Storage.prototype.setItem;
  Storage.prototype.setItem = function (key, value) {
    setItem.call(this, key, value);
    const [, version] = /^stActiveTheme-.*(-v\d+)$/.exec(key) ?? [];
    const base = location.pathname.replace(/[^/]*$/, "");
    for (const path of version ? own.data.paths : [])
      setItem.call(this, `stActiveTheme-${base}${path}${version}`, value);
  };
}

export default function ({ data, setStateValue }) {
  const isFirst = !window.imbforestAddress;
  const own = (window.imbforestAddress ??= {});
  if ((own.isLeaving ??= catchUp(own))) return;
  const before = own.data;
  Object.assign(own, { data, tell: setStateValue });
  if (isFirst) [runOnReconnecting, takeOverTheAddress, shareTheTheme].forEach((start) => start(own));
  document.cookie = data.cookie;
  // In a lesson, Back undoes one move.
  const hasMoved = before?.page === "lessons" && before.lesson !== data.lesson;
  own.write(null, hasMoved && !own.isGoingBack);
  if (hasMoved || data.page !== before?.page) own.isGoingBack = false;
}
