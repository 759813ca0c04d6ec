/** A file that the user dropped or picked, with its path from the folder that they chose. */
export interface Dropped {
  readonly path: string;
  readonly file: Blob;
}

/** The method "open" takes the files; the others are those of an Explorer. */
export interface ToWorker {
  readonly id: number;
  readonly method: string;
  readonly request: unknown;
}

export interface FromWorker {
  readonly id: number;
  readonly value?: unknown;
  readonly error?: string;
}
