// node serve.js URL KEY CONNECTIONS
import { createRuntime } from "kiln";

const [url, key, connections] = process.argv.slice(2);
const runtime = await createRuntime();
await runtime.serve({ url, key, connections: Number(connections) });
