// What the names of GPU runtimes' functions and of the work on their streams mean.
import type { Region } from "./definitions.js";

/** Score-P appends a source line to OpenACC regions, and the CUDA driver a version to its functions. */
const SUFFIX = String.raw`(_v\d+)?(_pt[sd][sz])?\s*($|[@(])`;

const SYNCHRONIZES = new RegExp(
  "^((cuda|cu|hip)(Device|Thread|Ctx|Stream|Event)Synchronize|clFinish|clWaitForEvents|acc_wait(_all)?|" +
    "ze(CommandQueue|EventHost|FenceHost|CommandListHost)Synchronize|ur(EventWait|QueueFinish)|synchronizeStream|" +
    `(DEVICE|STREAM) SYNCHRONIZE)${SUFFIX}`,
);

// OpenCL's reads and writes take a flag that traces do not keep; one that does not block returns at once.
const COPIES = new RegExp(
  `^((cuda|cu|hip)Memcpy(?![A-Za-z0-9]*Async)[A-Za-z0-9]*|clEnqueue(Read|Write)(Buffer|BufferRect|Image)|acc_memcpy_(to|from)_device)${SUFFIX}`,
);

/** How a host function waits for a device, or undefined if it does not. */
export function deviceWaitOf(name: string): "synchronization" | "blocking copy" | undefined {
  return SYNCHRONIZES.test(name) ? "synchronization" : COPIES.test(name) ? "blocking copy" : undefined;
}

export function isAsynchronousCopy(name: string): boolean {
  return /^(cuda|cu|hip)Memcpy[A-Za-z0-9]*Async/.test(name);
}

/** Of a runtime's functions, these put work on a stream. */
export const isLaunchName = (name: string): boolean => /launch|memcpy|memset|enqueue|runFunction/i.test(name);

export function isCommunicationKernel(name: string): boolean {
  return /^(void )?[nr]ccl(Dev)?Kernel|^nccl[A-Z]\w*Kernel/.test(name);
}

/** What tools draw on a stream although it is no work: its own waiting, and the events that it records. */
const NO_WORK = /^(COMPUTE IDLE|(Stream|Context|Event) Sync|Stream Wait Event|event_(record|wait)|\.TAU application)$/;
/** As PyTorch, rocprofiler, TAU and Extrae name them. */
const COPY_ON_STREAM =
  /^((cuda|hip)?Mem(cpy|set)(\b|Async|[23]D|[HD]to)|Memory copy |Copy(Host|Device)To(Host|Device)$|MEMORY_COPY_|FillBuffer$|dma_request$)/;

/** What a region is where a stream runs it, or undefined if it is no work. */
export function streamWorkOf({ name, paradigm }: Region): "kernel" | "copy" | "communication" | undefined {
  if ((paradigm !== "device" && paradigm !== "user") || NO_WORK.test(name) || SYNCHRONIZES.test(name)) return undefined;
  if (COPY_ON_STREAM.test(name) || COPIES.test(name)) return "copy";
  return isCommunicationKernel(name) ? "communication" : "kernel";
}
