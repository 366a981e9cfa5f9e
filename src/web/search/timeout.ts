const REQUEST_SECONDS = 12;
export const PARSE_MS = 5000;

export async function withTimeout<Value>(
  signal: AbortSignal,
  request: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const timeout = AbortSignal.timeout(REQUEST_SECONDS * 1000);
  try {
    return await request(AbortSignal.any([signal, timeout]));
  } catch (error) {
    throw timeout.aborted ? new Error(`no answer in ${REQUEST_SECONDS} s`) : error;
  }
}
