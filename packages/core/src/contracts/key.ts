/** Names a piece of derived data. Only the name counts, so two copies of a package agree. */
export interface Key<T> {
  readonly name: string;
  /** Never set; it carries the data's type. */
  readonly type?: T;
}

export function key<T>(name: string): Key<T> {
  return { name };
}
