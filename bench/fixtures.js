import { savedPageNames, serveSavedPage } from '../test/fixtures/pages/sample-pages.js';

export const fetchDelayMs = 300;

/** Returns a function that makes `url` unique per client, because clients may share a browser. */
export const createClientUrlGetter = (url) => (client) => `${url}?${encodeURIComponent(client.name)}`;

const createButtonHtml = (script) =>
  `<div style="position: fixed; top: 0; right: 0; z-index: 9999; background: white">
    <button id="more" onclick="${script}">Show more</button><p id="shown">Nothing yet</p></div><script>clicks = 0</script>`;

const counterHtml = createButtonHtml(`shown.textContent = 'Answer ' + ++clicks`);

/** Serves the saved Wikipedia page, if it exists, with a button whose nth click shows "Answer n". */
export function serveArticle(server) {
  return savedPageNames.includes('wikipedia')
    ? serveSavedPage(server, 'wikipedia', { append: counterHtml })
    : undefined;
}

export const serveCounter = (server) => server.servePage(counterHtml);

/** Serves a button whose nth click shows "Answer n" after a request that takes `fetchDelayMs`. */
export function serveSlowResponse(server) {
  server.addRoute('/slow', (_request, response, { url }) => {
    setTimeout(() => response.end(`Answer ${url.searchParams.get('n')}`), fetchDelayMs);
  });
  const script = `fetch('/slow?n=' + ++clicks).then((reply) => reply.text()).then((text) => (shown.textContent = text))`;
  return server.servePage(`<title>Slow</title>${createButtonHtml(script)}`);
}

export const formValues = {
  'First name': 'Test',
  'Last name': 'Customer',
  Email: 'customer@example.com',
  Phone: '555 0100',
  Company: 'Example',
  Department: 'Research',
  Street: '1 Example Road',
  City: 'Exampleton',
  Region: 'North',
  Postcode: '12345',
  Country: 'Norway',
  Remarks: 'None at all',
};

/** Serves a form with twelve fields. The response is "Thank you" only if the submitted values equal `formValues`. */
export function serveForm(server) {
  const expectedBody = String(new URLSearchParams(formValues));
  server.addRoute('/thanks', (_request, response, { body }) => {
    response.setHeader('content-type', 'text/html');
    response.end(`<title>Done</title><h1>${body === expectedBody ? 'Thank you' : 'Wrong values'}</h1>`);
  });
  const fields = Object.keys(formValues).map((name) => `<p><label>${name} <input name="${name}"></label>`);
  return server.servePage(
    `<title>Profile</title><form method="post" action="/thanks">${fields.join('')}<button>Continue</button></form>`,
  );
}
