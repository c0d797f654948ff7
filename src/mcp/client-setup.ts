import { posix } from 'node:path';

/** The command or configuration that registers `mcp.js` with one kind of MCP client. */
export interface McpSetupInstruction {
  clientName: string;
  /** Explains to the user where to enter `text`. */
  usageHint: string;
  text: string;
}

/** A Windows path cannot contain a double quote, and both cmd.exe and PowerShell accept double-quoted paths. */
function quoteShellPath(path: string): string {
  if (!posix.isAbsolute(path)) return `"${path}"`;
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;
}

export function createSetupInstructions(scriptPath: string): McpSetupInstruction[] {
  const configJson = JSON.stringify({ mcpServers: { lanyard: { command: 'node', args: [scriptPath] } } }, null, 2);
  const serverCommand = `node ${quoteShellPath(scriptPath)}`;
  const terminalHint = 'Run it in a terminal';
  return [
    {
      clientName: 'Claude Code',
      usageHint: terminalHint,
      text: `claude mcp add --scope user lanyard -- ${serverCommand}`,
    },
    { clientName: 'Codex', usageHint: terminalHint, text: `codex mcp add lanyard -- ${serverCommand}` },
    { clientName: 'Gemini CLI', usageHint: terminalHint, text: `gemini mcp add --scope user lanyard ${serverCommand}` },
    { clientName: 'Cursor', usageHint: 'Merge it into ~/.cursor/mcp.json', text: configJson },
    { clientName: 'Another client', usageHint: "Merge it into the client's MCP settings", text: configJson },
  ];
}
