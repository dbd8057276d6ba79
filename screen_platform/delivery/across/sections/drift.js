import { loadRows } from "../../../report/assets/data.js";
import { section } from "../../../report/assets/sections.js";
import { drawDrift } from "./drift_plots.js";

section("drift", async (node) => drawDrift(node, await loadRows("qc_drift")));
