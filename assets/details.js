// Hands the Cutoff page its long lists. They come apart from k, so the browser's cache spares sending them again.

export default function ({ data }) {
  window.fsdashDetails = data;
  document.querySelector(".fs-cutoff")?.cutoff?.refresh();
}
