import { COMMUNICATION, defineAnalysis, type Finding, formatBytes, type Plugin, plural, table } from "@rankscope/core";
import { count } from "@rankscope/core/schema";
import * as z from "zod";
import { type Queue, unexpectedQueues } from "./queue.js";

function findingFor({ rank, peakMessages, peakBytes }: Queue): Finding {
  return {
    id: "unexpected-messages",
    title: `Up to ${plural(peakMessages, "message")} (${formatBytes(peakBytes)}) wait for rank ${rank} to post their receives.`,
    advice:
      "Post the receives earlier, with MPI_Irecv. MPI searches this queue for each one, and buffers what is in it.",
    // A trace does not tell how long the searches take.
    seconds: null,
    ranks: [rank],
  };
}

export const unexpected = defineAnalysis({
  name: "unexpected",
  description: "messages that pile up before their receives",
  examples: ["RUN", "RUN --longest 10"],
  requires: "trace",
  needs: [COMMUNICATION],
  options: z.object({ longest: count().default(100).describe("the longest queue that is no finding") }),
  async run([run], { longest }) {
    const queues = await unexpectedQueues(run);
    const columns = { rank: "rank", messages: "count", peakMessages: "count", peakBytes: "bytes" } as const;
    return {
      tables: [table("queues", "Unexpected messages", columns, queues)],
      charts: [
        {
          kind: "bar",
          name: "queues",
          title: "Longest queue",
          table: "queues",
          category: "rank",
          values: ["peakMessages"],
        },
      ],
      findings: queues
        .slice(0, 1)
        .filter(({ peakMessages }) => peakMessages > longest)
        .map(findingFor),
    };
  },
});

export default { name: "unexpected", analyses: [unexpected] } satisfies Plugin;
