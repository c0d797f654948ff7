import { once } from 'node:events';
import { createServer } from 'node:http';

/**
 * Starts the HTTP server for test pages, which serves every `*.test` host. `requests` logs the requests that it
 * receives, and `records` the values that pages pass to their global `record(value)` function.
 */
export async function startFixtureServer() {
  const routes = new Map();
  const requests = [];
  const records = [];
  let pageCount = 0;
  const http = createServer(async (request, response) => {
    const url = new URL(request.url, `http://${request.headers.host}`);
    const body = Buffer.concat(await request.toArray().catch(() => [])).toString();
    if (url.pathname === '/record') {
      records.push(JSON.parse(body));
      return response.end();
    }
    requests.push({ method: request.method, host: url.hostname, path: url.pathname, headers: request.headers, body });
    const route = routes.get(url.pathname);
    if (typeof route === 'function') return route(request, response, { url, body });
    if (url.pathname === '/favicon.ico') return response.writeHead(204).end();
    response.writeHead(route ? 200 : 404, { 'content-type': 'text/html; charset=utf-8', ...route?.headers });
    response.end(route?.body ?? 'Not found');
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const { port } = http.address();
  const getUrl = (path, host = 'app.test') => `http://${host}:${port}${path}`;

  return {
    http,
    port,
    requests,
    records,
    getUrl,
    /**
     * Serves `handler`, a function `(request, response, { url, body })` or a static `{ body, headers }`. Returns the
     * URL.
     */
    addRoute(path, handler, host) {
      routes.set(path, handler);
      return getUrl(path, host);
    },
    /** Serves `html` as a page, and returns its URL. */
    servePage(html, { path = `/page${++pageCount}`, host, headers } = {}) {
      const recorderScript = `<script>record = (value) => navigator.sendBeacon('/record', JSON.stringify(value))</script>`;
      routes.set(path, { body: `<!doctype html>${html.includes('record(') ? recorderScript : ''}${html}`, headers });
      return getUrl(path, host);
    },
    async close() {
      http.closeAllConnections();
      await new Promise((resolve) => http.close(resolve));
    },
  };
}
