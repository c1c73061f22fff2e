// Uses the example's page as a visitor would, and reports what it showed.
const frame = document.querySelector("iframe");
const find = (selector) => frame.contentDocument?.querySelector(selector);
const status = () => find("output")?.textContent ?? "";
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

async function until(condition) {
  while (!condition()) {
    if (/Error/.test(status())) throw new Error(status());
    await sleep(20);
  }
}

/** The share of the canvas's right half that shows water. */
function waterOnTheRight() {
  const { data } = find("canvas").getContext("2d").getImageData(400, 0, 400, 450);
  return data.filter((blue, i) => i % 4 === 2 && blue > 150).length / (400 * 450);
}

async function visit() {
  await until(() => parseFloat(status()) > 0.5);
  const running = { status: status(), water: waterOnTheRight() };
  find("#pause").click();
  await until(() => / 0 steps/.test(status()));
  const paused = status();
  await sleep(200);
  const later = status();
  find("#reset").click();
  await until(() => parseFloat(status()) === 0);
  const water = waterOnTheRight();
  find("#pause").click();
  await until(() => parseFloat(status()) > 0);
  return { running, paused, later, waterAfterReset: water };
}

await fetch("/report", { method: "POST", body: await visit().then(JSON.stringify, String) });
