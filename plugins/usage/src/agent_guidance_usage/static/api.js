// Requests to the dashboard's server.

const PATIENCE_MS = 30000;

export async function request(name, parameters = {}, method = "GET") {
  const given = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  const response = await fetch(`api/${name}?${given}`, {
    method,
    headers: { Authorization: `Bearer ${encodeURIComponent(localStorage.token)}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch((error) => {
    const state = error.name === "TimeoutError" ? "does not answer" : "has stopped";
    throw new Error(
      `The dashboard ${state}. Run \`agent-guidance dashboard\` and open the address that it prints.`,
    );
  });
  const body = await response.json().catch(() => ({ error: "The dashboard's server failed." }));
  if (!response.ok) throw new Error(body.error);
  return body;
}
