// Sends dropped files one by one, so that one bad file costs nothing else.
const zone = document.querySelector(".dropzone");
const [chooser, bar, status, problems, onward] = zone.querySelectorAll("input, progress, p, ul, a");
const headers = { "X-CSRF-Token": document.querySelector("meta[name=csrf]").content };
const TRIES = 3;
let busy = false;

async function call(method, url, body) {
  for (let tries = 1; ; tries++) {
    const response = await fetch(url, { method, headers, body }).catch(() => null);
    if (response?.ok) return response;
    if (response) throw new Error((await response.json().catch(() => ({}))).error ?? response.statusText);
    if (tries === TRIES) throw new Error(`${body?.name ?? "The upload"}: the connection was lost`);
  }
}

async function* listFiles(entry) {
  if (entry.isFile) return yield [entry.fullPath.slice(1), await new Promise((give) => entry.file(give))];
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise((give) => reader.readEntries(give))).length; ) {
    for (const child of batch) yield* listFiles(child);
  }
}

function complain(error) {
  problems.hidden = false;
  problems.append(Object.assign(document.createElement("li"), { textContent: error.message }));
}

async function send(all) {
  const files = all.filter(([name]) => !/(^|\/)(\.|~\$|Thumbs\.db)/.test(name));
  if (busy || !files.length) return;
  busy = true;
  problems.replaceChildren();
  problems.hidden = onward.hidden = true;
  Object.assign(bar, { hidden: false, value: 0, max: files.reduce((sum, [, file]) => sum + file.size, 1) });
  let sent = 0;
  try {
    zone.dataset.upload ||= (await (await call("POST", "/uploads")).json()).url;
    const waiting = files.values();
    const work = async () => {
      for (const [name, file] of waiting) {
        status.textContent = `Sending ${sent + 1} of ${files.length}: ${name}`;
        await call("PUT", `${zone.dataset.upload}/files?${new URLSearchParams({ name })}`, file).then(() => sent++, complain);
        bar.value += file.size;
      }
    };
    await Promise.all([work(), work(), work()]);
    const grid = document.querySelector("#grid");
    if (grid) await call("POST", zone.dataset.upload, new URLSearchParams([...new FormData(grid), ["save", "1"]]));
  } catch (error) {
    complain(error);
  }
  busy = false;
  status.textContent = `${sent} of ${files.length} arrived.`;
  onward.href = zone.dataset.upload;
  onward.hidden = !sent;
  if (problems.hidden) location.assign(onward.href);
}

chooser.onchange = () => send([...chooser.files].map((file) => [file.name, file]));
onbeforeunload = (event) => (busy ? event.preventDefault() : undefined);
document.ondragover = (event) => (event.preventDefault(), zone.classList.add("over"));
document.ondragleave = () => zone.classList.remove("over");
document.ondrop = async (event) => {
  event.preventDefault();
  zone.classList.remove("over");
  const files = [];
  const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry());
  for (const entry of entries.filter(Boolean)) for await (const file of listFiles(entry)) files.push(file);
  send(files);
};
