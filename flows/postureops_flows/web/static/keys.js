// Single keys press the control that names them, except while words are being typed.
const form = document.querySelector("#answer");
const hasKeyboard = matchMedia("(hover: hover)").matches;
document.querySelector("[data-first]")?.focus({ preventScroll: !hasKeyboard });
document.querySelector("[data-print]")?.addEventListener("click", () => print());

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.querySelector("[data-first]")?.focus();
  if (event.key === "Enter" && event.repeat) return event.preventDefault();
  const isCommand = (event.ctrlKey || event.metaKey || event.altKey) && !"[]".includes(event.key);
  if (isCommand || event.key.length > 1 || event.target.matches("[data-text], .top *")) return;
  const key = event.key.toLowerCase();
  const control = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (control && !event.repeat) {
    control.focus();
    control.click();
  } else if (!control && "p[]".includes(key)) {
    document.dispatchEvent(new CustomEvent("playback", { detail: key }));
  }
  if (control || "p[]".includes(key)) event.preventDefault();
});

// A chosen class and a typed one exclude each other.
form?.addEventListener("input", ({ target }) => {
  if (target.name === "label") form.other.value = "";
  if (target.name === "other") form.querySelectorAll("[name=label]").forEach((radio) => (radio.checked = false));
});
