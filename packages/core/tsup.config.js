import { library } from "../../scripts/library.mjs";

// A plugin's tests need only this package, so `./testing` carries a copy of the engine that runs its fixtures.
export default { ...library(), noExternal: [/^@rankscope\/engine$/] };
