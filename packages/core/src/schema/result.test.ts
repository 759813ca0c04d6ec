import { expect, test } from "vitest";
import * as z from "zod";
import { resultJson } from "./result.js";

// After a change to the schema, `npx vitest run -u` writes the file again.
test("result.schema.json is that of the zod schema", async () => {
  await expect(`${JSON.stringify(z.toJSONSchema(resultJson()), null, 2)}\n`).toMatchFileSnapshot(
    "../../result.schema.json",
  );
});
