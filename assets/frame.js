// See fsdash/ui/frame.py.

// A sidebar link drops the study from the address and Python puts it back, which would take two steps of Back.
function keepStudyInAddress() {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const next = new URL(address, location), study = new URLSearchParams(location.search).get("study");
    if (study && next.pathname !== location.pathname) next.searchParams.set("study", study);
    push(state, title, next);
  };
  return { move: 0 };
}

export default function ({ data: { departure }, setStateValue }) {
  const frame = (window.fsdashFrame ??= keepStudyInAddress());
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
