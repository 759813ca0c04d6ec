// Replays of the usual trace beside the C library reading it. A further network is what each one adds to a prediction.
import { alternate, cProfile, printTable, rankscope, trace } from "../measure.mjs";

const FURTHER_BANDWIDTHS = ["20Gb/s", "30Gb/s", "40Gb/s", "50Gb/s"];

export default async function replay() {
  const anchor = trace("usual");
  const predict = (bandwidths, ...flags) =>
    rankscope("predict", anchor, "--ranks-per-node", "8", "--bandwidth", bandwidths.join(), ...flags);
  const many = ["10Gb/s", ...FURTHER_BANDWIDTHS];
  const [baseline, ideal, one, all, oneAlone, allAlone] = alternate(
    [
      cProfile(anchor),
      rankscope("ideal", anchor),
      predict(["10Gb/s"]),
      predict(many),
      predict(["10Gb/s"], "--jobs", "1"),
      predict(many, "--jobs", "1"),
    ],
    3,
  );
  const further = (first, last) => ({ ...last, seconds: (last.seconds - first.seconds) / FURTHER_BANDWIDTHS.length });
  const rows = [
    ["`c-profile`", baseline, ""],
    ["`ideal`", ideal, 2],
    ["`predict`, calibration and one network", one, ""],
    ["each further network", further(one, all), 3],
    ["each further network, with `--jobs 1`", further(oneAlone, allAlone), 3],
  ];
  printTable(
    ["Usual trace", "Time", "Against c-profile", "Target", "Memory"],
    rows.map(([name, { seconds, mebibytes }, target]) => [
      name,
      `${seconds.toFixed(2)} s`,
      (seconds / baseline.seconds).toFixed(2),
      target,
      `${mebibytes.toFixed(0)} MiB`,
    ]),
  );
}
