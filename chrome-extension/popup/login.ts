import { getErrorMessage } from '../../src/protocol/rpc/errors.ts';
import { isLoopback, parseUrl } from '../../src/protocol/rules/urls.ts';
import { getElementById } from './elements.ts';
import { sendPopupRequest } from './request.ts';

const origin = new URLSearchParams(location.search).get('origin') ?? '';
const form = getElementById('login');

if (/^https?:/.test(origin) && parseUrl(origin)?.origin === origin) {
  getElementById('origin').textContent = origin;
  getElementById('plain').hidden = origin.startsWith('https:') || isLoopback(origin);
} else {
  form.hidden = true;
  getElementById('problem').textContent = 'This window names no site. Close it, and have the agent ask again.';
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const username = getElementById<HTMLInputElement>('username').value.trim();
  const password = getElementById<HTMLInputElement>('password').value;
  try {
    await sendPopupRequest({ kind: 'storeLogin', origin, login: { username, password } });
    close();
  } catch (error) {
    getElementById('problem').textContent = `Nothing was stored. ${getErrorMessage(error)}`;
  }
};
getElementById('cancel').onclick = () => close();
addEventListener('keydown', ({ key }) => key === 'Escape' && close());
