/** Posts a value as JSON, or bytes as they are. Returns the status and the parsed body. */
export async function post(server, path, value, headers = {}) {
  const response = await server.fetch(path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: Buffer.isBuffer(value) ? value : JSON.stringify(value),
  });
  return { status: response.status, body: JSON.parse(await response.text()) };
}
