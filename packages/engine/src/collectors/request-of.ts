/** A request's handle is its row times 4, plus one of these. */
export enum RequestOf {
  Send = 0,
  Receive = 1,
  Collective = 2,
}
