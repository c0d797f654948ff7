import { startEngine } from '../../support/engine.js';
import { setClockAhead } from './clock.js';

const workspaceState = new Map();
const engine = await startEngine({ ...JSON.parse(process.argv[2]), memory: workspaceState });
const { lease, profiles } = engine.lanyard;
let disconnectCount = 0;
const countDisconnects = ({ notifications }) => notifications.on(({ kind }) => kind === 'lost' && disconnectCount++);
profiles.getAll().forEach(countDisconnects);
profiles.onProfileAdded.on(countDisconnects);
engine.user.showModal = async (_message, _detail, buttons) => buttons.at(-1);

const commands = {
  selectProfile: (id) => void workspaceState.set('profile', { id, name: id, picked: true }),
  grantLease: (durationMs) => lease.requestGrant([{ label: 'Grant', durationMs }]),
  async callTool(agentId, tool, input) {
    const { text, error } = await engine.createAgentClient(agentId).callTool(tool, input);
    return { text, error };
  },
  setClockAhead,
  getDisconnectCount: () => disconnectCount,
  measureHeapBytes() {
    // The bounded activity log grows for the whole run before it reaches its limit, which would mask a leak.
    engine.lanyard.activity.records.length = 0;
    globalThis.gc();
    return process.memoryUsage().heapUsed;
  },
  // An extension host exits when `deactivate` resolves, even if other work is pending.
  close: () => engine.close().then(() => process.exit(0)),
};

process.on('message', async ({ id, command, args }) =>
  process.send({ id, value: await commands[command](...args) }, () => {}),
);
process.on('disconnect', () => process.exit(1));
process.send({ id: 0 });
