import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { InputError, isInputError } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";

export interface ServerOptions {
  /** The viewer's files, by their paths. Nothing is read from disk for a request. */
  readonly files: ReadonlyMap<string, Buffer>;
  /** 0 for any that is free. */
  readonly port: number;
  answer(method: string, request: unknown): Promise<unknown>;
}

interface Answer {
  readonly status: number;
  readonly type?: string;
  readonly body: string | Buffer;
}

const LOOPBACK = "127.0.0.1";
/** Any port, because a tunnel may end on another. A page that has pointed its own name at this address fails here. */
const OWN_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;
const MAX_REQUEST_BYTES = 1 << 20;
/** A tunnel is slow enough to repay compressing anything larger. */
const MIN_COMPRESSED_BYTES = 2048;
const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
};
const HEADERS = {
  "Cache-Control": "no-store",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
  "Cross-Origin-Resource-Policy": "same-origin",
};
const NOT_FOUND = { status: 404, body: "There is nothing at this address." };

function isSame(given: string | null | undefined, token: string): boolean {
  const bytes = Buffer.from(given ?? "");
  return bytes.length === token.length && timingSafeEqual(bytes, Buffer.from(token));
}

async function answerCall(request: http.IncomingMessage, method: string, options: ServerOptions): Promise<Answer> {
  if (!(Number(request.headers["content-length"]) <= MAX_REQUEST_BYTES)) {
    return { status: 413, body: "A request must state its length, which may be at most 1 MiB." };
  }
  let body: unknown;
  try {
    body = JSON.parse(Buffer.concat(await request.toArray()).toString());
  } catch {
    return { status: 400, body: "The request is not JSON." };
  }
  // That a run cannot answer is itself the answer, which the page shows.
  const reply = await options.answer(method, body).then(
    (value) => ({ value }),
    (error) => ({ error: isInputError(error) ? error.message : `Internal error: ${messageOf(error)}` }),
  );
  return { status: 200, type: "application/json", body: JSON.stringify(reply) };
}

/** The page is at "/?token=TOKEN", and all else under "/TOKEN/". A cookie would also go to other users' ports. */
async function route(request: http.IncomingMessage, token: string, options: ServerOptions): Promise<Answer> {
  if (!OWN_HOST.test(request.headers.host ?? "")) {
    return { status: 403, body: "This server answers only to localhost. From another machine, use an SSH tunnel." };
  }
  const [address, query] = (request.url ?? "").split("?");
  const [, first, ...rest] = address.split("/");
  const hasQueryToken = isSame(new URLSearchParams(query).get("token"), token);
  if (address === "/" && hasQueryToken) {
    const page = String(options.files.get("index.html")).replaceAll('"./assets/', `"./${token}/assets/`);
    return { status: 200, type: TYPES[".html"], body: page };
  }
  if (!isSame(first, token)) {
    return hasQueryToken
      ? NOT_FOUND
      : { status: 403, body: 'The token is missing or wrong. Open the whole address that "rankscope view" printed.' };
  }
  if (request.method === "POST" && rest.length === 2 && rest[0] === "api") return answerCall(request, rest[1], options);
  const file = rest[0] === "assets" && options.files.get(rest.join("/"));
  return file ? { status: 200, type: TYPES[path.extname(address)], body: file } : NOT_FOUND;
}

/** Listens on loopback until it is closed. */
export async function serveViewer(options: ServerOptions): Promise<{ address: string; port: number; close(): void }> {
  const token = randomBytes(16).toString("hex");
  const server = http.createServer(async (request, response) => {
    const {
      status,
      type = "text/plain",
      body,
    } = await route(request, token, options).catch(
      (error): Answer => ({ status: 500, body: `Internal error: ${messageOf(error)}` }),
    );
    const isCompressed =
      body.length >= MIN_COMPRESSED_BYTES && /\bgzip\b/.test(`${request.headers["accept-encoding"]}`);
    const encoding = isCompressed ? { "Content-Encoding": "gzip" } : {};
    response.writeHead(status, { ...HEADERS, ...encoding, "Content-Type": `${type}; charset=utf-8` });
    response.end(isCompressed ? gzipSync(body, { level: 1 }) : body);
  });
  // Indexing a run may hold this thread for long, and a timeout would then cut off the requests that waited for it.
  server.keepAliveTimeout = server.headersTimeout = server.requestTimeout = 0;
  await once(server.listen(options.port, LOOPBACK), "listening").catch(({ code, message }: NodeJS.ErrnoException) => {
    const cause =
      code === "EADDRINUSE" ? "is in use" : code === "EACCES" ? "needs root" : `cannot be used (${message})`;
    throw new InputError(`--port: ${options.port} ${cause}. Choose another, or leave it out to get a free one.`);
  });
  const { port } = server.address() as AddressInfo;
  return {
    address: `http://${LOOPBACK}:${port}/?token=${token}`,
    port,
    close(): void {
      server.close();
      server.closeAllConnections();
    },
  };
}
