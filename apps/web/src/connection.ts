import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Method, Reply, Request } from "./explorer/index.js";

/** Asks whoever holds the runs: the server, or a worker of this page. */
export type Ask = <Name extends Method>(method: Name, request: Request<Name>) => Promise<Reply<Name>>;

export const Connection = createContext<Ask>(() => Promise.reject(new Error("No run is open.")));

export function serverConnection(token: string): Ask {
  return async (method, request) => {
    const response = await fetch(`./${encodeURIComponent(token)}/api/${method}`, {
      method: "POST",
      body: JSON.stringify(request),
    }).catch(() => {
      throw new Error('The server does not answer. Is "rankscope view" still running, and the tunnel still open?');
    });
    if (!response.ok) throw new Error(await response.text());
    const { value, error } = await response.json();
    if (error !== undefined) throw new Error(error);
    return value;
  };
}

export interface Answer<Name extends Method> {
  /** The latest reply with the request that it answers, which may not be the present one. */
  readonly last?: { readonly request: Request<Name>; readonly value: Reply<Name> };
  /** Set only if it answers the present request. */
  readonly value?: Reply<Name>;
  readonly error?: string;
  readonly isBusy: boolean;
  readonly retry: () => void;
}

/**
 * Keeps a reply up to date with a request. One is under way at a time, and of those made meanwhile only the last is
 * sent, so a drag never builds a queue. With a `delay`, it waits until the request has been the same for that long.
 */
export function useReply<Name extends Method>(method: Name, request: Request<Name> | null, delay = 0): Answer<Name> {
  const ask = useContext(Connection);
  const key = request && JSON.stringify(request);
  const [state, setState] = useState<{ key: string | null } & Pick<Answer<Name>, "last" | "error">>({ key: null });
  const isUnderWay = useRef(false);

  // Before the next paint, so that the other side works meanwhile.
  useLayoutEffect(() => {
    if (key === null || key === state.key) return;
    const send = async (): Promise<void> => {
      if (isUnderWay.current) return;
      isUnderWay.current = true;
      const sent: Request<Name> = JSON.parse(key);
      const next = await ask(method, sent).then(
        (value) => ({ key, last: { request: sent, value } }),
        (error: Error) => ({ key, error: error.message }),
      );
      isUnderWay.current = false;
      setState(next);
    };
    if (delay === 0) return void send();
    const timer = setTimeout(send, delay);
    return () => clearTimeout(timer);
  }, [key, state]);

  const retry = (): void => setState({ key: null });
  if (key === null) return { isBusy: false, retry };
  if (key !== state.key) return { last: state.last, isBusy: true, retry };
  return { last: state.last, value: state.last?.value, error: state.error, isBusy: false, retry };
}
