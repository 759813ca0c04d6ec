/** Bad usage or input. The message names the file or flag, the cause and what to do; it is shown without a stack. */
export class InputError extends Error {
  override readonly name = "InputError";
}

/** Goes by name, because a plugin may load its own copy of this package and threads clone their errors. */
export function isInputError(error: unknown): error is InputError {
  return error instanceof Error && error.name === "InputError";
}

/** A plugin may throw anything. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
