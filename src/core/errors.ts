/** A failure whose message names the cause and the fix. It is shown as it is, never with a stack trace. */
export class UserError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
