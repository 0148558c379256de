// Reads a file as `trawl load` does with no options, in memory that does not grow with it.
import { type Bytes, type Entry, NeedsCommand } from "./entry";
import { looksLikeJson, readJson } from "./json";

const HEAD_BYTES = 256 << 10;

export interface Watcher {
  /** The share of the file that this pass has read. */
  progress: (share: number) => void;
  note: (text: string) => void;
  signal: AbortSignal;
}

async function bytesOf(file: File, watcher: Watcher): Promise<Bytes> {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  const isPacked = first === 0x1f && second === 0x8b;
  return async function* () {
    let position = 0;
    const counted = file.stream().pipeThrough(
      new TransformStream({
        transform(chunk, output) {
          position += chunk.length;
          output.enqueue(chunk);
        },
      }),
    );
    const stream = isPacked ? counted.pipeThrough(new DecompressionStream("gzip")) : counted;
    const reader = stream.getReader();
    try {
      for (;;) {
        const { value } = await reader.read().catch((error: unknown) => {
          if (!isPacked) throw error;
          throw new NeedsCommand("The gzip file is cut short, or was joined from several.");
        });
        watcher.signal.throwIfAborted();
        if (!value) return;
        watcher.progress(position / file.size);
        yield value;
      }
    } finally {
      // A stream that has failed says so again here.
      reader.cancel().catch(() => {});
    }
  };
}

async function headOf(bytes: Bytes): Promise<string> {
  const decoder = new TextDecoder();
  let head = "";
  for await (const chunk of bytes()) {
    head += decoder.decode(chunk.subarray(0, HEAD_BYTES), { stream: true });
    if (head.length >= HEAD_BYTES || chunk.length > HEAD_BYTES) break;
  }
  return head;
}

export async function* readFile(
  file: File,
  isNew: boolean,
  watcher: Watcher,
): AsyncGenerator<Entry[]> {
  const bytes = await bytesOf(file, watcher);
  const head = await headOf(bytes);
  if (head.slice(0, 16).includes("\0")) {
    throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8 JSON or CSV.`);
  }
  const name = file.name.toLowerCase().replace(/\.gz$/, "");
  if (!/\.[ct]sv$/.test(name) && (/jsonl?$/.test(name) || looksLikeJson(head))) {
    yield* readJson(bytes, head, isNew);
  } else {
    yield* (await import("./csv")).readCsv(bytes, head, watcher.note);
  }
}
