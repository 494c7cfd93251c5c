// The page can be read without this script. It adds copying, searching and sorting.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function unfold(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
}

for (const button of all("button[data-copies]")) {
  const label = button.textContent;
  const { done, selected } = button.closest("[data-done]").dataset;
  const code = button.closest("figure").querySelector(button.dataset.copies);
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = done;
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      unfold(code);
      getSelection().selectAllChildren(code);
      button.textContent = selected;
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}

for (const search of all(".search")) {
  const [input, output] = search.children;
  const entries = all(".entry", search.parentElement).map((entry) => {
    const texts = all(".name", entry).map((name) => name.textContent);
    return [entry, [...texts, entry.dataset.keywords].join(" ").toLowerCase()];
  });
  const filter = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const [entry, text] of entries) entry.hidden = !words.every((word) => text.includes(word));
    const shown = entries.filter(([entry]) => !entry.hidden).length;
    output.value = output.dataset.text.replace("{shown}", shown).replace("{all}", entries.length);
  };
  input.addEventListener("input", filter);
  search.hidden = false;
  filter();
}

for (const listing of all(".listing")) {
  const buttons = all(".head button", listing);
  buttons.forEach((button, column) => {
    button.disabled = false;
    button.addEventListener("click", () => {
      // The largest come first, and on a second press the smallest. Those with no figure come last.
      const isReversed = button.classList.toggle(
        "reversed",
        button.ariaPressed === "true" && !button.classList.contains("reversed"),
      );
      for (const other of buttons) other.ariaPressed = String(other === button);
      const ranked = all(".entry", listing).map((entry) => {
        const { value } = entry.firstElementChild.children[column].dataset;
        return [entry, value === undefined ? Number.MAX_VALUE : isReversed ? +value : -value];
      });
      listing.append(...ranked.sort((a, b) => a[1] - b[1]).map(([entry]) => entry));
      listing.scrollTop = 0;
    });
  });
}

// A link leads to its target even if that is folded away or hidden by a search, and takes the
// keyboard with it.
function reveal(id) {
  const target = document.getElementById(id);
  if (!target) return;
  if (target.closest(".entry[hidden]")) {
    const input = target.closest("section").querySelector("input");
    input.value = "";
    input.dispatchEvent(new Event("input"));
  }
  unfold(target);
  target.tabIndex = -1;
  target.scrollIntoView();
  target.focus({ preventScroll: true });
}
addEventListener("click", ({ target }) => reveal(target.closest("a")?.hash.slice(1)));
addEventListener("hashchange", () => reveal(location.hash.slice(1)));
reveal(location.hash.slice(1));
