document.addEventListener("click", async ({target}) => {
  if (!target.matches(".copy button")) return;
  const text = target.previousElementSibling;
  try {
    await navigator.clipboard.writeText(text.textContent);
    target.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(text); // the browser keeps its clipboard to itself
  }
});

// A dashboard page fetches itself again, and swaps in what has changed.
async function follow(live) {
  for (let shown = live.innerHTML; ; ) {
    await new Promise(wake => setTimeout(wake, live.querySelector("[aria-busy]") ? 300 : 2000));
    if (document.hidden || !getSelection().isCollapsed) continue;
    const response = await fetch(location.href);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("live").innerHTML;
    if (fresh === shown) continue;
    const offsets = [...live.querySelectorAll(".scroll")].map(box => [box.scrollLeft, box.scrollTop]);
    live.innerHTML = shown = fresh;
    live.querySelectorAll(".scroll").forEach((box, i) => box.scrollTo(...offsets[i] ?? [0, 0]));
  }
}

const live = document.getElementById("live");
if (live) follow(live).catch(() => { document.getElementById("gone").hidden = false; });
