import { link, mkdir, readFile, rm, chmod } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { writeFile } from 'atomically';
import { ignoreError } from '../async/promises.ts';
import { type PairingFile, createRandomHex } from '../protocol/rpc/handshake.ts';

export function getHomeDirectoryPath(): string {
  return resolve(process.env.LANYARD_HOME || join(homedir(), '.lanyard'));
}

export async function createPrivateDirectory(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await chmod(directory, 0o700);
}

export function writePrivateFile(filePath: string, data: string | Uint8Array): Promise<void> {
  return writeFile(filePath, data, { mode: 0o600, fsync: false, timeout: 1000 });
}

/** Returns undefined if `filePath` cannot be read or is not valid JSON. */
export function readJsonFile<Value>(filePath: string): Promise<Value | undefined> {
  return readFile(filePath, 'utf8')
    .then((text) => (JSON.parse(text) as Value | null) ?? undefined)
    .catch(() => undefined);
}

/** The paths and files in Lanyard's home directory, `~/.lanyard` by default. */
export class HomeDirectory {
  readonly companionDirectory: string;
  readonly windowsDirectory: string;
  readonly mcpScriptPath: string;
  private readonly pairingFilePath: string;

  constructor(readonly directory: string) {
    this.companionDirectory = join(directory, 'extension');
    this.windowsDirectory = join(directory, 'windows');
    this.mcpScriptPath = join(directory, 'mcp.js');
    this.pairingFilePath = join(this.companionDirectory, 'pairing.json');
  }

  async initialize(): Promise<void> {
    await createPrivateDirectory(this.directory);
    await Promise.all([createPrivateDirectory(this.companionDirectory), createPrivateDirectory(this.windowsDirectory)]);
    if (await this.readSecret()) return;
    const pairingJson = JSON.stringify({ version: 1, secret: createRandomHex(32) } satisfies PairingFile);
    const temporaryPath = `${this.pairingFilePath}.${createRandomHex(4)}`;
    await writePrivateFile(temporaryPath, pairingJson);
    // `link` fails if the file exists, so concurrently starting windows all use the first one's secret.
    await link(temporaryPath, this.pairingFilePath).catch(ignoreError);
    await rm(temporaryPath);
    if (!(await this.readSecret())) await writePrivateFile(this.pairingFilePath, pairingJson);
  }

  /** Not cached, so that every window uses a regenerated secret in its next handshake. */
  async readSecret(): Promise<string | undefined> {
    const secret = (await readJsonFile<PairingFile>(this.pairingFilePath))?.secret;
    return typeof secret === 'string' && secret.length >= 32 ? secret : undefined;
  }

  /** Returns `companionDirectory`, followed by its copies for browsers that cannot read a hidden directory. */
  async listCompanionDirectories(): Promise<string[]> {
    const copies = await readJsonFile<unknown>(join(this.directory, 'copies.json'));
    return [
      this.companionDirectory,
      ...(Array.isArray(copies) ? copies.map(String).filter((path) => isAbsolute(path)) : []),
    ];
  }

  async addCompanionCopy(directory: string): Promise<void> {
    const copies = new Set([...(await this.listCompanionDirectories()).slice(1), directory]);
    await writePrivateFile(join(this.directory, 'copies.json'), JSON.stringify([...copies]));
  }

  /** Whether any signed-in profile has ever connected. */
  async wasConnected(): Promise<boolean> {
    return (await readJsonFile(join(this.directory, 'connected.json'))) === true;
  }

  markConnected(): Promise<void> {
    return writePrivateFile(join(this.directory, 'connected.json'), 'true');
  }
}
