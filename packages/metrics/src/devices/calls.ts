import type { Run } from "@rankscope/core";

/** Score-P appends a source line to OpenACC regions, and the CUDA driver a version to its functions. */
const SUFFIX = String.raw`(_v\d+)?(_pt[sd][sz])?\s*($|[@(])`;

const SYNCHRONIZES = new RegExp(
  "^((cuda|cu|hip)(Device|Thread|Ctx|Stream|Event)Synchronize|clFinish|clWaitForEvents|acc_wait(_all)?|" +
    `ze(CommandQueue|EventHost|FenceHost|CommandListHost)Synchronize|(DEVICE|STREAM) SYNCHRONIZE)${SUFFIX}`,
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

/** A copy or fill on a stream, as PyTorch, rocprofiler and TAU name them. */
export function isCopyOnStream(name: string): boolean {
  return /^(Mem(cpy|set)\b|Memory copy |Copy(Host|Device)To(Host|Device)$|MEMORY_COPY_|FillBuffer$)/.test(name);
}

export function isCommunicationKernel(name: string): boolean {
  return /^(void )?[nr]ccl(Dev)?Kernel/.test(name);
}

/** Whether a run has a stream, or a function that could wait for one. */
export function hasDevices({ definitions: { locations, regions } }: Run): boolean {
  return (
    locations.some(({ kind }) => kind === "device") ||
    regions.some(({ name, paradigm }) => paradigm === "device" && deviceWaitOf(name) !== undefined)
  );
}
