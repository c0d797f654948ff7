import { resolve } from 'node:path';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { HomeDirectory } from '../bridge/home-directory.ts';
import { McpCallForwarder } from './call-forwarder.ts';
import { createMcpServer } from './server.ts';

/** Injected by `scripts/build.js`. */
declare const VERSION: string;

/** Fits 100 steps of 1 MB each, plus JSON escapes. The SDK closes the connection on a longer message. */
const maxBufferSize = 120 * 2 ** 20;

// MCP clients forward few environment variables, but this script is installed in Lanyard's home directory.
const home = new HomeDirectory(resolve(process.env.LANYARD_HOME || __dirname));
const forwarder = new McpCallForwarder(home, process.cwd());

serveStdio(() => createMcpServer(forwarder, VERSION), {
  transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize }),
  onerror: (error) => console.error(error.message),
});
process.stdin.once('close', () => process.exit());
