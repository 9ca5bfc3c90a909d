// Shows each seat on the picture, and adds one where it is clicked.
const room = document.querySelector(".room");
const seats = document.querySelector("#seats");

function mark(seat) {
  const [name, x, y] = seat.querySelectorAll("input");
  const marker = room.appendChild(document.createElement("b"));
  Object.assign(marker.style, { left: `${100 * x.value}%`, top: `${100 * y.value}%` });
  name.oninput = () => (marker.textContent = `${seat.querySelector("span").textContent} ${name.value}`);
  name.oninput();
}

room.querySelector("img").onclick = ({ offsetX, offsetY, target }) => {
  const seat = seats.appendChild(document.querySelector("#seat").content.firstElementChild.cloneNode(true));
  const [name, x, y] = seat.querySelectorAll("input");
  const number = (seat.querySelector("span").textContent = seats.children.length);
  for (const input of [name, x, y]) input.name = input.name.replace("0", number);
  x.value = (offsetX / target.width).toFixed(4);
  y.value = (offsetY / target.height).toFixed(4);
  mark(seat);
  name.focus();
};
[...seats.children].forEach(mark);
