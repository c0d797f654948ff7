import assert from 'node:assert/strict';
import { FrameTree } from '../../../chrome-extension/worker/cdp/frame-tree.ts';
import { companionOrigin } from '../../../src/protocol/rpc/handshake.ts';

// Chromium sends events in this order under CPU load. No page can trigger the order deterministically.
describe('FrameTree, when a frame changes process', () => {
  const frameNavigatedEvent = {
    method: 'Page.frameNavigated',
    params: { frame: { id: 'inner', parentId: 'top', url: 'http://a.test/' } },
  };
  const createContextCreatedEvent = (uniqueId) => ({
    method: 'Runtime.executionContextCreated',
    params: { context: { id: 1, uniqueId, origin: companionOrigin, auxData: { frameId: 'inner' } } },
  });

  function applyEvents(...events) {
    const frameTree = new FrameTree();
    frameTree.rootFrameIdsBySession.set('child-session', 'inner');
    for (const event of [frameNavigatedEvent, createContextCreatedEvent('child-world')])
      frameTree.handleEvent({ ...event, sessionId: 'child-session' });
    for (const event of events) frameTree.handleEvent(event);
    const { sessionId, pageScriptWorlds } = frameTree.get('inner');
    return [sessionId, ...pageScriptWorlds.map(({ uniqueId }) => uniqueId)];
  }

  it("keeps the frame's world when a context of its previous document is created late", () => {
    assert.deepEqual(applyEvents(createContextCreatedEvent('stale-world')), ['child-session', 'child-world']);
  });

  it("uses the new world when the frame navigates back into its parent's process", () => {
    assert.deepEqual(applyEvents(frameNavigatedEvent, createContextCreatedEvent('parent-world')), [
      undefined,
      'parent-world',
    ]);
  });
});
