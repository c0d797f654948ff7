import { assertInlineText, expectInlineText } from '../assertions.js';
import { fetchDelayMs, formValues, serveArticle, serveForm, serveSlowResponse } from '../fixtures.js';
import { getOperations } from '../operations.js';

function createClickCase(name, url) {
  return {
    name,
    roundCount: 5,
    async setUp(client) {
      await client.navigateTo(url);
      return getOperations(client).findButtonRef('Show more');
    },
    run: (client, _round, ref) => getOperations(client).clickAndObserve(ref),
    check: (result, { round }) => assertInlineText(result, `Answer ${round + 1}`),
  };
}

export const createClients = (environment) => environment.createAllClients();

/** Returns small end-to-end tasks. The last result of each must contain the task's outcome. */
export function createCases(server) {
  const [articleUrl, formUrl] = [serveArticle(server), serveForm(server)];
  return [
    ...(articleUrl ? [createClickCase('click and see, wikipedia', articleUrl)] : []),
    {
      name: '12-field form: look, fill, submit, see',
      roundCount: 5,
      reset: (client) => client.navigateTo(formUrl),
      run: (client) => getOperations(client).submitForm(formValues, 'Continue'),
      check: expectInlineText('Thank you'),
    },
    createClickCase(`click that fetches for ${fetchDelayMs} ms`, serveSlowResponse(server)),
  ];
}
