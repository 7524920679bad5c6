// Requests to the server, with the token if there is one.

const TOKEN_KEY = "millrace-token";

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (value) => sessionStorage.setItem(TOKEN_KEY, value),
  forget: () => sessionStorage.removeItem(TOKEN_KEY),
};

/** A refusal, with the fields of the API's Problem. The status is 0 where no reply came. */
export class Problem extends Error {
  constructor({ status, detail, help, line, column, width }) {
    super(detail);
    Object.assign(this, { status, help, line, column, width });
  }
}

/** A tag for templates, which encodes each value as one segment of a path. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** Gives the response if it is a success, and throws a Problem otherwise. */
export async function request(method, target, { parameters = {}, body, type, accept, signal } = {}) {
  const headers = { Accept: accept ?? "application/json" };
  if (body !== undefined) headers["Content-Type"] = type ?? "application/sparql-query";
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  const search = String(new URLSearchParams(parameters)).replaceAll("+", "%20");
  let response;
  try {
    response = await fetch(search ? `${target}?${search}` : target, {
      method,
      headers,
      body,
      signal,
      cache: "no-store",
    });
  } catch {
    throw new Problem({ status: 0, detail: "the server does not answer" });
  }
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Problem({ detail: `the server answered ${response.status}`, ...problem, status: response.status });
}

export const json = async (method, target, options) => (await request(method, target, options)).json();

export const text = async (method, target, options) =>
  (await request(method, target, { accept: "text/plain", ...options })).text();
