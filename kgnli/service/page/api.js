import { queryOf } from "./dom.js";

async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new Error("the service does not answer. Check that `kgnli serve` is still running.");
  });
  const answer = await response.json().catch(() => ({ detail: "the service ran into a fault. The terminal that runs it says which." }));
  if (!response.ok) throw Object.assign(new Error(forPeople(answer.detail)), { status: response.status });
  return answer;
}

// The service words a bad request for a programmer, by the place in it.
function forPeople(detail) {
  const [, name] = detail.match(/^(\w+)[\w.]*: .*\/openapi\.json/s) ?? [];
  return name ? `the address has no valid “${name}”.` : detail.replace(/^(pairs\.\d+\.\w+|question|q|name): /, "");
}

export const get = (parts, params = {}) => call(`${parts.map(encodeURIComponent).join("/")}?${queryOf(params)}`);
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });
