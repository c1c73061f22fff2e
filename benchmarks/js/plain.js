// The baseline: the loops of baselines/openmp.cpp in plain JavaScript, on typed arrays.

/**
 * @param {Float32Array} a
 * @param {Float32Array} b
 * @param {Float32Array} c
 */
export function triad(a, b, c) {
  for (let i = 0; i < a.length; ++i) a[i] = b[i] + 3 * c[i];
}

/**
 * @param {Float32Array} acceleration
 * @param {Float32Array} bodies
 * @param {number} n
 */
export function nbody(acceleration, bodies, n) {
  for (let i = 0; i < n; ++i) {
    const x = bodies[4 * i];
    const y = bodies[4 * i + 1];
    const z = bodies[4 * i + 2];
    let ax = 0;
    let ay = 0;
    let az = 0;
    for (let j = 0; j < 4 * n; j += 4) {
      const dx = bodies[j] - x;
      const dy = bodies[j + 1] - y;
      const dz = bodies[j + 2] - z;
      const inverse = 1 / Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01);
      const pull = bodies[j + 3] * inverse * inverse * inverse;
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    acceleration[3 * i] = ax;
    acceleration[3 * i + 1] = ay;
    acceleration[3 * i + 2] = az;
  }
}

/**
 * @param {Int32Array} count
 * @param {number} n
 * @param {number} limit
 */
export function mandelbrot(count, n, limit) {
  for (let row = 0; row < n; ++row) {
    for (let column = 0; column < n; ++column) {
      const ci = (2.5 * row) / n - 1.25;
      const cr = (2.5 * column) / n - 2;
      let x = 0;
      let y = 0;
      let k = 0;
      for (; k < limit && x * x + y * y < 4; ++k) {
        const nextX = x * x - y * y + cr;
        y = 2 * x * y + ci;
        x = nextX;
      }
      count[row * n + column] = k;
    }
  }
}

/**
 * @typedef {Record<"position" | "velocity" | "gradient" | "volume" | "grid", Float32Array>} Mpm
 */

const WALL = 3;
const STIFFNESS = 400;
const weightsX = new Float64Array(3);
const weightsY = new Float64Array(3);

/**
 * @param {Float64Array} weights
 * @param {number} f
 */
function weigh(weights, f) {
  weights[0] = 0.5 * (1.5 - f) * (1.5 - f);
  weights[1] = 0.75 - (f - 1) * (f - 1);
  weights[2] = 0.5 * (f - 0.5) * (f - 0.5);
}

/** @type {(state: Mpm, side: number, dt: number) => void} */
function scatter({ position, velocity, gradient, volume, grid }, side, dt) {
  const dx = 1 / side;
  const mass = (dx * dx) / 4;
  for (let p = 0; p < volume.length; ++p) {
    const i = (position[2 * p] * side - 0.5) | 0;
    const j = (position[2 * p + 1] * side - 0.5) | 0;
    const fx = position[2 * p] * side - i;
    const fy = position[2 * p + 1] * side - j;
    weigh(weightsX, fx);
    weigh(weightsY, fy);
    const pressure = -dt * 4 * STIFFNESS * mass * (volume[p] - 1) * side * side;
    const s00 = (mass * gradient[4 * p] + pressure) * dx;
    const s01 = mass * gradient[4 * p + 1] * dx;
    const s10 = mass * gradient[4 * p + 2] * dx;
    const s11 = (mass * gradient[4 * p + 3] + pressure) * dx;
    const mx = mass * velocity[2 * p];
    const my = mass * velocity[2 * p + 1];
    for (let a = 0; a < 3; ++a) {
      for (let b = 0; b < 3; ++b) {
        const w = weightsX[a] * weightsY[b];
        const node = 3 * ((i + a) * side + j + b);
        grid[node] += w * (mx + s00 * (a - fx) + s01 * (b - fy));
        grid[node + 1] += w * (my + s10 * (a - fx) + s11 * (b - fy));
        grid[node + 2] += w * mass;
      }
    }
  }
}

/** @type {(state: Mpm, side: number, dt: number) => void} */
function updateGrid({ grid }, side, dt) {
  for (let i = 0; i < side; ++i) {
    for (let j = 0; j < side; ++j) {
      const node = 3 * (i * side + j);
      const mass = grid[node + 2];
      const vx = mass > 0 ? grid[node] / mass : grid[node];
      const vy = (mass > 0 ? grid[node + 1] / mass : grid[node + 1]) - dt * 9.8;
      grid[node] = (i < WALL && vx < 0) || (i > side - WALL && vx > 0) ? 0 : vx;
      grid[node + 1] = (j < WALL && vy < 0) || (j > side - WALL && vy > 0) ? 0 : vy;
    }
  }
}

/** @type {(state: Mpm, side: number, dt: number) => void} */
function gather({ position, velocity, gradient, volume, grid }, side, dt) {
  for (let p = 0; p < volume.length; ++p) {
    const i = (position[2 * p] * side - 0.5) | 0;
    const j = (position[2 * p + 1] * side - 0.5) | 0;
    const fx = position[2 * p] * side - i;
    const fy = position[2 * p + 1] * side - j;
    weigh(weightsX, fx);
    weigh(weightsY, fy);
    let vx = 0;
    let vy = 0;
    let c00 = 0;
    let c01 = 0;
    let c10 = 0;
    let c11 = 0;
    for (let a = 0; a < 3; ++a) {
      for (let b = 0; b < 3; ++b) {
        const w = weightsX[a] * weightsY[b];
        const node = 3 * ((i + a) * side + j + b);
        const sx = w * grid[node];
        const sy = w * grid[node + 1];
        const ox = (a - fx) * 4 * side;
        const oy = (b - fy) * 4 * side;
        vx += sx;
        vy += sy;
        c00 += sx * ox;
        c01 += sx * oy;
        c10 += sy * ox;
        c11 += sy * oy;
      }
    }
    position[2 * p] += dt * vx;
    position[2 * p + 1] += dt * vy;
    velocity[2 * p] = vx;
    velocity[2 * p + 1] = vy;
    gradient[4 * p] = c00;
    gradient[4 * p + 1] = c01;
    gradient[4 * p + 2] = c10;
    gradient[4 * p + 3] = c11;
    volume[p] *= 1 + dt * (c00 + c11);
  }
}

/** @type {(state: Mpm, side: number, dt: number) => void} */
export function mpm(state, side, dt) {
  state.grid.fill(0);
  scatter(state, side, dt);
  updateGrid(state, side, dt);
  gather(state, side, dt);
}
