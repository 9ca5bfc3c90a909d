// Draws each recording's skeleton, over its clip where one is kept.
const COLOURS = { left: "#ffa630", right: "#4cc9f0" };
const UNSEEN = -9999;
const holder = document.querySelector("[data-takes]");

class Player {
  constructor(take, bones) {
    Object.assign(this, { take, bones, frame: 0, playing: false });
    this.figure = document.querySelector("#take").content.firstElementChild.cloneNode(true);
    [this.canvas, this.button, this.scrubber, this.caption] = this.figure.querySelectorAll("canvas, button, input, span");
    this.canvas.height = 720;
    this.canvas.width = Math.round((720 * take.size[0]) / take.size[1]);
    this.scrubber.max = take.times.length - 1;
    this.button.hidden = this.scrubber.hidden = take.times.length < 2;
    this.button.onclick = () => this.play(!this.playing);
    this.scrubber.oninput = () => this.seek(this.scrubber.valueAsNumber);
    if (take.clip) {
      const media = document.createElement(take.clip === "mp4" ? "video" : "img");
      Object.assign(media, { src: `/clips/${take.source}`, alt: "", muted: true, playsInline: true });
      media.classList.toggle("mirrored", take.mirrored);
      this.canvas.before(media);
      if (take.clip === "mp4") this.video = media;
    }
    this.seek(Math.floor(take.times.length / 2));
  }

  seek(frame) {
    this.play(false);
    this.draw(Math.min(Math.max(frame, 0), this.take.times.length - 1));
    if (this.video) this.video.currentTime = this.take.times[this.frame] * this.take.slowdown + 0.001;
  }

  play(on) {
    const { times } = this.take;
    cancelAnimationFrame(this.request);
    this.video?.pause();
    if (on && this.frame === times.length - 1) this.seek(0);
    this.playing = on;
    this.button.textContent = on ? "Pause" : "Play";
    if (!on) return;
    const zero = performance.now() / 1000 - times[this.frame];
    const tick = () => {
      const now = this.video && !this.video.error ? this.video.currentTime / this.take.slowdown : performance.now() / 1000 - zero;
      this.draw(Math.max(times.findLastIndex((time) => time <= now + 0.002), 0));
      if (this.frame === times.length - 1) this.play(false);
      else this.request = requestAnimationFrame(tick);
    };
    this.video?.play().catch(() => {}); // a pause may overtake it
    tick();
  }

  draw(frame) {
    const { frames, times, title } = this.take;
    const { width, height } = this.canvas;
    const pen = this.canvas.getContext("2d");
    const values = frames[(this.frame = this.scrubber.value = frame)];
    const at = (joint) => [(values[2 * joint] * width) / 1000, (values[2 * joint + 1] * height) / 1000];
    pen.clearRect(0, 0, width, height);
    Object.assign(pen, { lineWidth: this.take.clip ? 5 : 8, lineCap: "round" });
    for (const [from, to, side] of this.bones) {
      if (values[2 * from] === UNSEEN || values[2 * to] === UNSEEN) continue;
      pen.strokeStyle = COLOURS[side] ?? "#e8eef0";
      pen.beginPath();
      pen.moveTo(...at(from));
      pen.lineTo(...at(to));
      pen.stroke();
    }
    const clock = times.length > 1 && `${times[frame].toFixed(1)} s`;
    this.caption.textContent = [title, clock].filter(Boolean).join(" · ") || "The left side is orange.";
  }
}

const response = await fetch(holder.dataset.takes);
if (response.ok && !response.redirected) {
  const { takes, bones } = await response.json();
  const players = takes.map((take) => new Player(take, bones));
  holder.replaceChildren(...players.map((player) => player.figure));
  holder.hidden = !players.length;
  document.addEventListener("playback", ({ detail: key }) => {
    const play = !players.some((player) => player.playing);
    for (const player of players) {
      const step = Math.ceil(player.take.times.length / 50);
      if (key === "p") player.play(play);
      else player.seek(player.frame + (key === "]" ? step : -step));
    }
  });
} else {
  holder.firstElementChild.textContent = "The recordings could not be loaded. Reload the page.";
}
