// The kernel imports this file too, so it holds only numbers.

/** What is left of a call in a replay, apart from its waiting. */
export enum Keeps {
  Nothing = 0,
  AllIfNoRows = 1,
  OwnTime = 2,
}
