// See fsdash/ui/frame.py.

// Makes Back go to the last page or lesson in one step.
function tidyHistory() {
  const push = history.pushState.bind(history), replace = history.replaceState.bind(history);
  const wrapped = (asked) => (state, title, address) => {
    const next = new URL(address ?? location, location), now = new URL(location);
    const samePage = next.pathname === now.pathname, study = now.searchParams.get("study");
    // A sidebar link drops the study from the address, and Python would put it back in a second step.
    if (study && !samePage) next.searchParams.set("study", study);
    const sameLesson = next.searchParams.get("lesson") === now.searchParams.get("lesson");
    const onLearn = samePage && next.pathname.endsWith("/learn");
    (onLearn ? (sameLesson ? replace : push) : asked)(state, title, next);
  };
  Object.assign(history, { pushState: wrapped(push), replaceState: wrapped(replace) });
  return { move: 0 };
}

export default function ({ data: { departure }, setStateValue }) {
  const frame = (window.fsdashFrame ??= tidyHistory());
  window.fsdashSaveCutoff = (study, k) => {
    const cutoff = { study, k, move: (frame.move = Math.max(frame.move + 1, Date.now())) };
    setStateValue("cutoff", cutoff);
    return cutoff;
  };
  if (departure && departure.id !== frame.departed) {
    frame.departed = departure.id;
    history.pushState({}, "", departure.address);
    dispatchEvent(new PopStateEvent("popstate"));
  }
}
