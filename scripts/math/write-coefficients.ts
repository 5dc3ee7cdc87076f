// Regenerates src/builtins/math/coefficients.cl. Run it from the root of the repository.

import { writeFileSync } from "node:fs";
import { generateCoefficients } from "./coefficients.ts";

writeFileSync("src/builtins/math/coefficients.cl", generateCoefficients());
