import type { CookieJar } from "tough-cookie";

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];

/** Follows redirects as fetch does, and also returns the cookies that they set. The cookies last for this chain only. */
export async function followRedirects(
  first: URL,
  init: RequestInit,
  send: (url: URL, init: RequestInit) => Promise<Response>,
): Promise<Response> {
  const headers = new Headers(init.headers);
  let { method = "GET", body } = init;
  let url = first;
  let jar: CookieJar | undefined;

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const sent = new Headers(headers);
    const cookies = await jar?.getCookieString(url.href);
    if (cookies) sent.append("cookie", cookies);
    const response = await send(url, { ...init, method, body, headers: sent, redirect: "manual" });
    const location = REDIRECTS.includes(response.status) && response.headers.get("location");
    if (!location) return response;
    await response.body?.cancel();

    for (const cookie of response.headers.getSetCookie()) {
      jar ??= new (await import("tough-cookie")).CookieJar(undefined, { looseMode: true });
      await jar.setCookie(cookie, url.href, { ignoreError: true });
    }
    // A header's bytes arrive as Latin-1, and some sites write the address in UTF-8.
    const next = URL.parse(Buffer.from(location, "latin1").toString(), url.href);
    if (!next || !/^https?:$/.test(next.protocol))
      throw new Error("It redirects to a scheme other than http or https.");
    if (next.origin !== url.origin) for (const name of ["authorization", "cookie"]) headers.delete(name);
    else if (!next.username) Object.assign(next, { username: url.username, password: url.password });
    if (response.status === 303 ? method !== "HEAD" : response.status < 303 && method.toUpperCase() === "POST") {
      [method, body] = ["GET", undefined];
      for (const name of ["content-type", "content-length"]) headers.delete(name);
    }
    url = next;
  }
  throw new Error(`It redirects more than ${MAX_REDIRECTS} times. It may need a login.`);
}
