import { once } from 'node:events';
import { chromium } from 'playwright-core';
import puppeteer from 'puppeteer-core';
import { WebSocket } from 'ws';
import { useBrowserFixture } from './browser-fixture.js';

/**
 * Returns a browser fixture and methods for its CDP relay. The lease is revoked after each test, which closes the
 * connections.
 */
export function useRelayFixture() {
  const fixture = useBrowserFixture();
  return {
    fixture,
    /** Creates a relay endpoint that shares `tabs`, by answering the prompt as the user. Returns its URL. */
    async createEndpoint(tabs) {
      fixture.user.answers.push('Copy Endpoint');
      return (await fixture.lanyard.relay.promptForEndpoint(tabs)).url;
    },
    /** Opens `url` in a user tab, and returns Lanyard's `Tab` for it. */
    async openShareableTab(url) {
      const chromeTabId = await fixture.openUserTab(url);
      const listedTabs = await fixture.listProfileTabs();
      return listedTabs.find(({ tab }) => tab.chromeTabId === chromeTabId).tab;
    },
  };
}

/** Adapters that give Puppeteer and Playwright one interface for the calls in which they differ. */
export const libraryConnectors = {
  async Puppeteer(url) {
    const browser = await puppeteer.connect({ browserWSEndpoint: url });
    return {
      browser,
      newPage: () => browser.newPage(),
      listPages: () => browser.pages(),
      disconnect: () => browser.disconnect(),
      isConnected: () => browser.connected,
      createCdpSession: (page) => page.createCDPSession(),
      addInitScript: (page, script) => page.evaluateOnNewDocument(script),
      async mockRoute(page, urlSuffix, body) {
        await page.setRequestInterception(true);
        page.on('request', (request) =>
          request.url().endsWith(urlSuffix) ? request.respond({ body }) : request.continue(),
        );
      },
    };
  },
  async Playwright(url) {
    const browser = await chromium.connectOverCDP(url);
    const [context] = browser.contexts();
    return {
      browser,
      newPage: () => context.newPage(),
      listPages: async () => context.pages(),
      disconnect: () => browser.close(),
      isConnected: () => browser.isConnected(),
      createCdpSession: (page) => context.newCDPSession(page),
      addInitScript: (page, script) => page.addInitScript(script),
      mockRoute: (page, urlSuffix, body) => page.route(`**${urlSuffix}`, (route) => route.fulfill({ body })),
    };
  },
};

/** Connects to `url` without a CDP library. `events` contains every event received. */
export async function connectRawCdpClient(url) {
  const socket = new WebSocket(url);
  await once(socket, 'open');
  const events = [];
  const resolversById = new Map();
  socket.on('message', (data) => {
    const message = JSON.parse(data);
    if (message.method) events.push(message);
    else resolversById.get(message.id)(message);
  });
  async function send(method, params, sessionId) {
    const id = resolversById.size + 1;
    const response = new Promise((resolve) => resolversById.set(id, resolve));
    socket.send(JSON.stringify({ id, method, params, sessionId }));
    const { result, error } = await response;
    if (error) throw new Error(error.message);
    return result;
  }
  /** Attaches a session to `existingTargetId`, or to a new tab if it is undefined. */
  async function attachToTarget(existingTargetId) {
    const targetId = existingTargetId ?? (await send('Target.createTarget', { url: '' })).targetId;
    const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
    const sendToSession = (method, params) => send(method, params, sessionId);
    const evaluate = async (expression) =>
      (await sendToSession('Runtime.evaluate', { expression, awaitPromise: true, returnByValue: true })).result.value;
    const getEvents = (method) =>
      events.filter((event) => event.sessionId === sessionId && event.method === method).map(({ params }) => params);
    return { targetId, send: sendToSession, evaluate, getEvents };
  }
  return { socket, events, send, attachToTarget };
}
