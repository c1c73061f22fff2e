import "./functions_test.js";
import "./lifetime_test.js";
import "./modules_test.js";
import "./server_test.js";
import "./tensors_test.js";

import { IS_NODE, runAll } from "./check.js";

const report = await runAll();
if (IS_NODE) console.log(report);
else await fetch("/report", { method: "POST", body: report });
