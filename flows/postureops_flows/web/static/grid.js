// Filling in hundreds of clips: the first person's postures and views repeat for everybody after.
const grid = document.querySelector("#grid");
const rows = [...grid.querySelectorAll(".picture")];
const field = (row, name) => row.querySelector(`[name$="-${name}"]`);
const isDescribed = (row) => field(row, "exercise").value || field(row, "view").value;

grid.querySelector("[data-fill]")?.addEventListener("click", () => {
  const clips = rows.filter((row) => !field(row, "omit").checked && !field(row, "room")?.value);
  const first = field(clips[0], "person").value;
  const end = clips.findIndex((row) => !isDescribed(row) || ![first, ""].includes(field(row, "person").value));
  const pattern = clips.slice(0, end < 0 ? clips.length : Math.max(end, 1));
  let person = "";
  let place = 0;
  for (const [index, row] of clips.entries()) {
    const named = field(row, "person").value;
    // A name lasts for one round of the pattern, so that a forgotten one is not taken for the last.
    if ((named && named !== person) || place === pattern.length) [person, place] = [named, 0];
    field(row, "person").value ||= person;
    field(row, "date").value ||= index ? field(clips[index - 1], "date").value : "";
    for (const name of ["exercise", "view"]) field(row, name).value ||= field(pattern[place], name).value;
    place++;
  }
});

// Enter goes down a column, as in a spreadsheet.
grid.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input")) return;
  event.preventDefault();
  const next = event.target.closest("li")?.nextElementSibling;
  next && field(next, event.target.name.split("-").pop())?.focus();
});
