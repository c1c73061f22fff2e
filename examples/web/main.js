import { createRuntime } from "kiln";

import { Fluid } from "./fluid.js";

const PARTICLES = Number(new URLSearchParams(location.search).get("particles") ?? 4000);
/** Past this in one frame, the water moves in slow motion and the page stays lively. */
const MOST_STEP_MILLISECONDS = 25;

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const status = /** @type {HTMLElement} */ (document.querySelector("output"));
const [pause, reset] = document.querySelectorAll("button");

const nextFrame = () => new Promise(requestAnimationFrame);

async function animate() {
  const runtime = await createRuntime();
  const kernels = await runtime.load("mpm2d.kiln");
  const fluid = new Fluid(runtime, kernels, PARTICLES, [canvas.height, canvas.width]);
  const picture = new ImageData(canvas.width, canvas.height);

  let isPaused = false;
  pause.onclick = () => {
    isPaused = !isPaused;
    pause.textContent = isPaused ? "Resume" : "Pause";
  };
  reset.onclick = () => fluid.reset();

  let drawnStep = -1;
  let stepsPerSecond = 0;
  let tally = { since: performance.now(), steps: 0 };
  for (let before = performance.now(); ; await nextFrame()) {
    const now = performance.now();
    let due = isPaused ? 0 : (now - before) / 1000 / fluid.timeStep;
    for (; due > 0 && performance.now() - now < MOST_STEP_MILLISECONDS; --due, ++tally.steps) {
      fluid.step();
    }
    before = now;
    if (now - tally.since > 500) {
      stepsPerSecond = Math.round((1000 * tally.steps) / (performance.now() - tally.since));
      tally = { since: performance.now(), steps: 0 };
    }
    if (fluid.steps !== drawnStep) {
      fluid.draw(picture.data);
      canvas.getContext("2d")?.putImageData(picture, 0, 0);
      drawnStep = fluid.steps;
    }
    const time = (fluid.steps * fluid.timeStep).toFixed(2);
    status.textContent = `${time} s, ${PARTICLES} particles, ${stepsPerSecond} steps per second`;
  }
}

animate().catch((error) => (status.textContent = String(error)));
