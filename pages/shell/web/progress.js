const LOOK_MS = 250, BRIEF_LOOK_MS = 1000;
// One run serves every bar, and its answer needs a moment to begin.
const ANSWER_MS = 400;

function draw(bar, { title, isBrief }, { fraction, details }) {
  const words = [title, ...(isBrief ? [] : details)].join(" · "), percent = Math.round(100 * fraction);
  if (bar.previousElementSibling.textContent !== words) bar.previousElementSibling.textContent = words;
  Object.assign(bar, { ariaLabel: title, ariaValueNow: percent });
  bar.firstElementChild.style.width = `${percent}%`;
}

// It asks until the page has caught up, since a run that is cut short may lose the request.
function askForRun(own) {
  const isIdle = document.querySelector('[data-test-script-state="notRunning"]');
  if (!isIdle || performance.now() - window.imbforestAskedAt < ANSWER_MS) return;
  window.imbforestAskedAt = performance.now();
  own.setTriggerValue("news", true);
}

async function follow(bar, own) {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, own.data.isBrief ? BRIEF_LOOK_MS : LOOK_MS));
    if (!bar.isConnected) break;
    const { data } = own;
    const look = await fetch(`_progress/${data.token}`).then((answer) => answer.json()).catch(() => null);
    if (!look || data !== own.data || !bar.isConnected) continue;
    if (!look.finished) draw(bar, data, look);
    if (Object.entries(data.shown).some(([name, value]) => look[name] !== value)) askForRun(own);
  }
  delete bar.own;
}

export default function ({ parentElement, data, setTriggerValue }) {
  const bar = parentElement.querySelector('[role="progressbar"]'), isFollowing = "own" in bar;
  bar.own = Object.assign(bar.own ?? {}, { data, setTriggerValue });
  draw(bar, data, data.look);
  if (!isFollowing) follow(bar, bar.own);
}
