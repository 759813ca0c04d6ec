import { library } from "../../scripts/library.mjs";

export default library({ "node/worker": "src/node/worker.ts" });
