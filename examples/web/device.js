// Serves the clients of the proxy that this page came from, which is the only one that admits it.
// The page's URL takes ?key=NAME, &connections=N and &trusted-network.
import { createRuntime } from "kiln";

const status = /** @type {HTMLElement} */ (document.querySelector("output"));
const settings = new URLSearchParams(location.search);
const key = settings.get("key") ?? "browser";

async function serve() {
  const runtime = await createRuntime();
  let clients = 0;
  await runtime.serve({
    url: `ws://${location.host}/ws`,
    key,
    connections: Number(settings.get("connections") ?? Infinity),
    trustedNetwork: settings.has("trusted-network"),
    onEvent(event) {
      if (event === "paired") ++clients;
      status.textContent = `Serving as '${key}'. Clients so far: ${clients}.`;
    },
  });
  status.textContent = `Done. Clients served: ${clients}.`;
  console.info(status.textContent);
}

serve().catch((error) => (status.textContent = String(error)));
