// A lesson's question, and its takeaway once the reader has made a prediction. The tab remembers that over a
// reload; in the address, it would give the answer away to whoever is sent the link.

export default function ({ data: { name, question, prediction, takeaway }, parentElement }) {
  const root = parentElement.querySelector(".fs-notes"), key = `fsdash prediction ${name}`;
  const note = (lead, words, className) => element("div", { className }, element("b", {}, lead), ` ${words}`);
  const predict = (ending) => {
    sessionStorage.setItem(key, ending);
    show();
  };
  function show() {
    const guess = sessionStorage.getItem(key), { opening, endings, right } = prediction;
    const buttons = endings.map((ending) => element("button", { onclick: () => predict(ending) }, ending));
    root.replaceChildren(note("Try this.", question, "fs-notice fs-info"), guess
      ? note(guess === right ? "Right." : `The answer: ${right}.`, takeaway, "fs-notice fs-finding")
      : element("div", {}, note("Predict.", `${opening}…`, ""), ...buttons));
  }
  if (root.dataset.lesson !== name) show();
  root.dataset.lesson = name;
}
