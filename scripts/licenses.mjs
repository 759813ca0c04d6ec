import fs from "node:fs";
import path from "node:path";

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => fs.readFileSync(path.join(folder, file), "utf8").trim());
  return [`==== ${name} ${version} (${license}) ====`, ...texts].join("\n\n");
}

/** An esbuild plugin that adds the licences of the bundled packages to the bundle, as those licences ask. */
export const bundledLicenses = {
  name: "bundled-licenses",
  setup({ initialOptions, onEnd }) {
    initialOptions.metafile = true;
    onEnd(({ metafile, outputFiles }) => {
      if (!metafile) return;
      const inputs = Object.keys(metafile.inputs);
      const folders = new Set(inputs.flatMap((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
      const text = `${[...folders].map(noticeOf).sort().join("\n\n")}\n`;
      outputFiles.push({ path: path.resolve("dist/THIRD-PARTY-LICENSES.txt"), text, contents: Buffer.from(text) });
    });
  },
};
