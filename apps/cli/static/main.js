#!/usr/bin/env node
// Copied as it is, not bundled: Node 10 reads it as a script, so it may hold no import statement and no newer syntax.
if (Number.parseInt(process.versions.node, 10) < 20) {
  console.error(
    `rankscope needs Node 20 or later, and this is ${process.version}. Load a newer one, or use the tarball that includes Node.`,
  );
  process.exitCode = 2;
} else import("./start.js");
