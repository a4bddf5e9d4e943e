// Calls a handler of the command that serves this page. A failure is an Error with `rule`, `hint` and `findings`.
async function askServer(name, body = {}) {
  let response;
  try {
    response = await fetch(name, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      referrerPolicy: "same-origin", // under `no-referrer`, some browsers send `null` as the origin
    });
  } catch {
    const hint = "run it again in the terminal";
    throw Object.assign(new Error("the command that served this page has ended"), { rule: "ended", hint, findings: [] });
  }
  const answer = await response.json();
  if (response.ok) return answer;
  const [{ message, rule, hint }] = answer.findings;
  throw Object.assign(new Error(message), { rule, hint, findings: answer.findings });
}
