// The little that the workbench's pages cannot do as plain forms: keys, dropping files, and waiting for the server.
// Only pages that the server has rendered are ever put into the document.

const LEASE_MS = 30_000;
const RETRY_MS = 500;
const NO_SERVER = "The workbench is not answering. Start `kgalign serve` again, and then try again.";
const NO_NEO4J = "Neo4j is not answering, so this may not have been stored. Try again once it runs, or load the page again to start it.";

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

function complain(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice failed", textContent: text });
  document.querySelector("#notices").replaceChildren(notice);
  notice.scrollIntoView({ block: "nearest" });
}

// Keys

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select, textarea")) {
    // Leaving the comment gives the keys back.
    if (event.target.dataset.key && ["Enter", "Escape"].includes(event.key)) {
      event.preventDefault();
      document.querySelector("main").focus({ preventScroll: true });
    }
    return;
  }
  // On a keyboard without Latin letters, the keys are those in the same places.
  const letter = /^[\x00-\x7f]+$/.test(event.key) ? event.key : event.code.replace("Key", "");
  const control = document.querySelector(`[data-key="${CSS.escape(letter.toLowerCase())}"]`);
  // A key that is held down must not decide cases that nobody has seen.
  if (!control || event.repeat) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});

// Forms

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (document.querySelector("[aria-busy=true]")) return event.preventDefault();
  if (form.method !== "post") return;
  form.ariaBusy = "true";
  if (event.submitter?.dataset.busy) event.submitter.textContent = event.submitter.dataset.busy;
  if (!("inline" in form.dataset)) return;

  // If this fails, the page stays as it is, with any comment that was typed.
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    if (response.status === 503 && !response.redirected) return complain(NO_NEO4J);
    if (!response.redirected) return complain((await parsed(response)).querySelector("main").textContent);
    show(await parsed(response), response.url);
  } catch {
    complain(NO_SERVER);
  } finally {
    form.ariaBusy = null;
  }
});

// A page that the Back button restores would still be busy, and might show a case that has been decided.
addEventListener("pageshow", (event) => event.persisted && location.reload());

function show(page, address) {
  history.replaceState(null, "", address);
  document.title = page.title;
  document.body.replaceWith(page.body);
  scrollTo(0, 0);
  document.querySelector("main").focus({ preventScroll: true });
  prepare();
}

// Files

function upload(form, files) {
  const input = form.querySelector("[type=file]");
  const size = [...files].reduce((sum, file) => sum + file.size, 0);
  if (size > form.dataset.limit) {
    input.value = "";
    return complain(`This is over the limit of ${form.dataset.limit / 1e6} MB. Send less at once, or compress it.`);
  }
  if (!files.length) return;
  if (input.files !== files) input.files = files;
  form.querySelector("strong").textContent = "Sending…";
  form.requestSubmit();
}

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    // A file that is dropped anywhere on the page counts, as the browser would otherwise leave the page to show it.
    const form = document.querySelector("form.drop");
    if (!form || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("over", type === "dragover");
    if (type === "drop") upload(form, event.dataTransfer.files);
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.matches(".drop [type=file]")) upload(target.form, target.files);
});

// The threshold

function showThreshold(slider) {
  for (const text of slider.form.querySelectorAll("[data-percent]")) text.hidden = text.dataset.percent !== slider.value;
  slider.form.querySelectorAll("rect").forEach((bar, step) => bar.classList.toggle("dropped", step < slider.value - slider.min));
}

document.addEventListener("input", ({ target }) => target.matches(".threshold input") && showThreshold(target));

// Waiting

async function poll(main) {
  while (main.isConnected) {
    await pause(main.dataset.poll);
    if (document.querySelector("[aria-busy=true]")) continue;
    try {
      const page = await parsed(await fetch(location.href));
      if (page.querySelector("main")?.dataset.poll !== main.dataset.poll) return location.reload();
      const parts = page.querySelectorAll("[data-live]");
      main.querySelectorAll("[data-live]").forEach((part, n) => part.replaceChildren(...parts[n].childNodes));
      document.querySelector("#notices").replaceChildren();
    } catch {
      complain(NO_SERVER);
    }
  }
}

async function load(part) {
  while (part.isConnected) {
    const response = await fetch(part.dataset.load).catch(() => null);
    if (response?.status !== 202) {
      if (response?.ok) part.replaceChildren(...(await parsed(response)).body.childNodes);
      else part.textContent = "These could not be loaded. Load the page again to see why.";
      return;
    }
    await pause(RETRY_MS);
  }
}

setInterval(() => {
  if (document.querySelector("[data-lease]")) fetch("/lease", { method: "POST" }).catch(() => {});
}, LEASE_MS);

function prepare() {
  document.querySelectorAll("main[data-poll]").forEach(poll);
  document.querySelectorAll("[data-load]").forEach(load);
  document.querySelectorAll(".threshold [type=range]").forEach(showThreshold);
}

prepare();
