import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Dropped } from "./files.js";

export type OnOpen = (files: Promise<Dropped[]>) => void;

async function filesUnder(entry: FileSystemEntry): Promise<Dropped[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Dropped[][] = [];
  // A reader gives a folder's entries in batches, and then an empty one.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found.flat();
    found.push(...(await Promise.all(batch.map(filesUnder))));
  }
}

const picked = (file: File): Dropped => ({ path: file.webkitRelativePath || file.name, file });

/** Takes files and folders that are dropped anywhere on the page, and says whether some are held over it. */
export function useDrop(onOpen: OnOpen): boolean {
  const [isDragging, setDragging] = useState(false);
  useEffect(() => {
    const handle = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(event.type === "dragover");
      if (event.type !== "drop") return;
      const items = [...event.dataTransfer.items].map((item) => {
        const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
        return entry ? filesUnder(entry) : file ? [picked(file)] : [];
      });
      onOpen(Promise.all(items).then((lists) => lists.flat()));
    };
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, handle, listening);
    return () => listening.abort();
  });
  return isDragging;
}

export function Pickers({ onOpen }: { onOpen: OnOpen }): VNode {
  const picker = (label: string, isFolder: boolean): VNode => (
    <label class="button">
      {label}
      <input
        type="file"
        multiple
        ref={(input) => void input?.toggleAttribute("webkitdirectory", isFolder)}
        onChange={({ currentTarget }) => onOpen(Promise.resolve([...(currentTarget.files ?? [])].map(picked)))}
      />
    </label>
  );
  return (
    <p>
      {picker("Choose a folder", true)} {picker("Choose files", false)}
    </p>
  );
}

export function Welcome({ onOpen }: { onOpen: OnOpen }): VNode {
  return (
    <main class="welcome">
      <h1>Drop a trace or a profile here</h1>
      <p>A run's folder, a single file, or a tar or zip archive. Drop a second run to compare the two.</p>
      <Pickers onOpen={onOpen} />
      <p class="note">
        Everything is read in this browser, and nothing is uploaded. For a large trace, run{" "}
        <code>rankscope view RUN</code> where it lies.
      </p>
    </main>
  );
}
