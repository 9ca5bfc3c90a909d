// Keeps a running job's steps current, and shows its outcome when it ends.
const steps = document.querySelector("#live");

while (steps) {
  await new Promise((resume) => setTimeout(resume, 700));
  const response = await fetch(location.href).catch(() => null);
  if (!response) continue;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("#live");
  if (!fresh) {
    location.reload();
    break;
  }
  if (fresh.innerHTML !== steps.innerHTML) steps.replaceChildren(...fresh.childNodes);
}
