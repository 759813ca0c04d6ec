import fs from "node:fs";
import { library } from "../../scripts/library.mjs";

export default { ...library(), onSuccess: async () => fs.cpSync("src/native", "dist/native", { recursive: true }) };
