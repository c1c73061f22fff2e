// The host's side of ../mpm2d/kernels.cpp. The numbers and structs are those of its model.hpp.

/** @import { Module, Runtime } from "kiln" */

const TANK = [1.6, 0.9];
const COLUMN = [0.5, 0.7];
const SOUND_SPEED = 18;
const BORDER = 4;
const PARTICLE_FLOATS = 9;
const NODE_FLOATS = 3;

const PARTICLES_PER_CELL = 4;
const COURANT_NUMBER = 0.45;

/** @param {number} floats */
const structOf = (floats) => `struct:${4 * floats}:4`;

/**
 * Particles at rest, spread evenly over the column along a golden-ratio lattice.
 * @param {number} count
 */
function fillColumn(count) {
  const goldenRatio = (1 + Math.sqrt(5)) / 2;
  const particles = new Float32Array(count * PARTICLE_FLOATS);
  for (let i = 0; i < count; ++i) {
    const position = [COLUMN[0] * ((i * goldenRatio) % 1), (COLUMN[1] * (i + 0.5)) / count];
    particles.set(position, i * PARTICLE_FLOATS);
    particles[(i + 1) * PARTICLE_FLOATS - 1] = 1;
  }
  return particles;
}

export class Fluid {
  /** The steps since the start. */
  steps = 0;
  #count;
  #particles;
  #step;
  #draw;
  #picture;

  /**
   * @param {Runtime} runtime
   * @param {Module} kernels
   * @param {number} count Of particles.
   * @param {number[]} size The picture's height and width.
   */
  constructor(runtime, kernels, count, size) {
    const mass = (COLUMN[0] * COLUMN[1]) / count;
    const cell = Math.sqrt(PARTICLES_PER_CELL * mass);
    /** @readonly In seconds. */
    this.timeStep = (COURANT_NUMBER * cell) / SOUND_SPEED;
    const resolution = Float32Array.of(cell, this.timeStep, mass);
    const nodes = TANK.map((length) => Math.round(length / cell) + 2 * BORDER + 1);

    const particles = runtime.empty([count], structOf(PARTICLE_FLOATS));
    const grid = runtime.empty(nodes, structOf(NODE_FLOATS));
    this.#step = runtime.record(() => {
      grid.fill(new Float32Array(NODE_FLOATS));
      kernels.kernel("scatter").launch(count, particles, grid, resolution);
      kernels.kernel("update_grid").launch(nodes, grid, resolution);
      kernels.kernel("gather").launch(count, particles, grid, resolution);
    });

    const cover = runtime.empty(size, "float32x2");
    // Kernels write the colours of a canvas's pixels, and leave their opacity.
    this.#picture = runtime.empty([...size, 4], "uint8").fill(255);
    this.#draw = runtime.record(() => {
      cover.fill(0);
      kernels.kernel("splat").launch(count, particles, cover, resolution);
      kernels.kernel("shade").launch(size, this.#picture.slice(2, 0, 3), cover);
    });
    this.#count = count;
    this.#particles = particles;
    this.reset();
  }

  reset() {
    this.#particles.copyFromBytes(fillColumn(this.#count));
    this.steps = 0;
  }

  step() {
    this.#step.replay();
    ++this.steps;
  }

  /** @param {Uint8ClampedArray} pixels */
  draw(pixels) {
    this.#draw.replay();
    this.#picture.copyTo(pixels);
  }
}
