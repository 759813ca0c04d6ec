// One summary of a billion events within 4 GiB.
import { besideC, rankscope, trace } from "../measure.mjs";

export default async function billion() {
  const anchor = trace("billion");
  besideC("billion", anchor, { "summary --memory 4GiB": rankscope("summary", "--memory", "4GiB", anchor) }, 1);
}
