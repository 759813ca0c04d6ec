import { COMMUNICATION, type Run, SCOPE } from "@rankscope/core";

/** A rank's unexpected messages: those that were sent before it had posted their receive. */
export interface Queue {
  rank: number;
  messages: number;
  /** The most that lay waiting at once. */
  peakMessages: number;
  peakBytes: number;
}

interface Change {
  readonly time: number;
  readonly messages: 1 | -1;
  readonly bytes: number;
}

function queueOf(rank: number, changes: Change[]): Queue {
  const queue = { rank, messages: changes.length / 2, peakMessages: 0, peakBytes: 0 };
  let [messages, bytes] = [0, 0];
  // At equal times, one message leaves before the next arrives.
  for (const change of changes.sort((a, b) => a.time - b.time || a.messages - b.messages)) {
    messages += change.messages;
    bytes += change.messages * change.bytes;
    queue.peakMessages = Math.max(queue.peakMessages, messages);
    queue.peakBytes = Math.max(queue.peakBytes, bytes);
  }
  return queue;
}

/** The queue of each selected rank, longest first. */
export async function unexpectedQueues(run: Run): Promise<Queue[]> {
  const [{ calls, sends, receives, rankOf }, scope] = await Promise.all([run.get(COMMUNICATION), run.get(SCOPE)]);
  const queues: Queue[] = [];
  let changes: Change[] = [];
  for (const [location, rank] of rankOf.entries()) {
    for (let receive = receives.first[location]; receive < receives.end[location]; receive++) {
      const [send, call] = [receives.send.get(receive), receives.call.get(receive)];
      if (send < 0 || call < 0) continue;
      const [sent, posted, bytes] = [sends.time.get(send), calls.enter.get(call), sends.bytes.get(send)];
      if (sent >= posted || !scope.holds(rank, calls.callPath.get(call), posted)) continue;
      changes.push({ time: sent, messages: 1, bytes }, { time: posted, messages: -1, bytes });
    }
    // A rank's threads share one queue.
    if (rankOf[location + 1] === rank) continue;
    if (scope.ranks[rank]) queues.push(queueOf(rank, changes));
    changes = [];
  }
  return queues.sort((a, b) => b.peakMessages - a.peakMessages);
}
