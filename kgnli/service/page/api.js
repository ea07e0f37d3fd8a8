import { queryOf } from "./dom.js";

async function call(path, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new Error("the service does not answer. Is `kgnli serve` still running?");
  });
  const answer = await response.json().catch(() => ({ detail: "the service failed; its log says why." }));
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

export const get = (parts, params = {}) => call(`${parts.map(encodeURIComponent).join("/")}?${queryOf(params)}`);
export const post = (path, body) => call(path, { method: "POST", body: JSON.stringify(body) });
