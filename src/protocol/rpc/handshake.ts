/**
 * Mutual authentication: each side proves that it has the pairing secret, without sending it.
 *
 *   host → client  { nonce }
 *   client → host  { role, nonce, proof, protocol }
 *   host → client  { proof, protocol }
 *
 * A proof is an HMAC of both nonces, the port, the role and the sender, so it cannot be replayed elsewhere.
 * This exchange must never change, because different versions use it to detect a protocol mismatch.
 */

export const protocolVersion = 2;
export const handshakeTimeoutMs = 5000;

/** Fixed by the `key` in the companion's manifest. */
export const companionId = 'jkfhkkmgklmhckbdmipgiacolinlkldp';
export const companionOrigin = `chrome-extension://${companionId}`;

export type BridgeClientRole = 'companion' | 'mcp' | 'window';

/** The content of `pairing.json` in the companion's directory. */
export interface PairingFile {
  version: 1;
  secret: string;
  isolated?: boolean;
}

/** The content of `build.json` in the companion's directory. This file is written last. */
export interface CompanionBuildInfo {
  version: string;
  hash: string;
}

export interface HandshakeTransport {
  send(text: string): void;
  /** Resolves with the next message. Rejects if the connection closes. */
  receiveMessage(): Promise<string>;
}

export function createRandomHex(byteCount: number): string {
  return toHex(crypto.getRandomValues(new Uint8Array(byteCount)));
}

function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

async function computeHmac(secret: string, ...fields: unknown[]): Promise<string> {
  const encoder = new TextEncoder();
  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const key = await crypto.subtle.importKey('raw', encoder.encode(secret), algorithm, false, ['sign']);
  const signature = await crypto.subtle.sign('HMAC', key, encoder.encode(JSON.stringify(fields)));
  return toHex(new Uint8Array(signature));
}

/** Compares HMACs under a random key, so that the comparison's timing reveals nothing about `expected`. */
async function isProofEqual(actual: unknown, expected: string): Promise<boolean> {
  const key = createRandomHex(16);
  return (await computeHmac(key, actual)) === (await computeHmac(key, expected));
}

async function readHandshakeMessage(transport: HandshakeTransport): Promise<Record<string, unknown>> {
  return JSON.parse(await transport.receiveMessage()) as Record<string, unknown>;
}

/** Runs the client side of the handshake. Returns the host's protocol version. */
export async function authenticateAsClient(
  transport: HandshakeTransport,
  secret: string,
  port: number,
  role: BridgeClientRole,
): Promise<number> {
  const nonce = createRandomHex(16);
  const challenge = await readHandshakeMessage(transport);
  const signedFields = [role, port, challenge.nonce, nonce];
  const expectedProof = await computeHmac(secret, 'host', ...signedFields);
  const proof = await computeHmac(secret, 'client', ...signedFields);
  transport.send(JSON.stringify({ role, nonce, proof, protocol: protocolVersion }));
  const reply = await readHandshakeMessage(transport);
  if (!(await isProofEqual(reply.proof, expectedProof)))
    throw new Error('The server does not hold the pairing secret.');
  return Number(reply.protocol);
}

/** Runs the host side of the handshake. Returns the client's secret among `secrets`, and its protocol version. */
export async function authenticateAsServer(
  transport: HandshakeTransport,
  secrets: string[],
  port: number,
  role: BridgeClientRole,
): Promise<{ secret: string; protocol: number }> {
  const nonce = createRandomHex(16);
  transport.send(JSON.stringify({ nonce }));
  const reply = await readHandshakeMessage(transport);
  const signedFields = [role, port, nonce, reply.nonce];
  for (const secret of secrets) {
    const expectedProof = await computeHmac(secret, 'client', ...signedFields);
    if (!(await isProofEqual(reply.proof, expectedProof))) continue;
    const proof = await computeHmac(secret, 'host', ...signedFields);
    transport.send(JSON.stringify({ proof, protocol: protocolVersion }));
    return { secret, protocol: Number(reply.protocol) };
  }
  throw new Error('The client does not hold the pairing secret.');
}
