// Loads the plugin whose URL follows the "#" in this module's own, on a worker thread or in a Slurm task.
import { importPlugin } from "./import.js";

await importPlugin(new URL(import.meta.url).hash.slice(1));
