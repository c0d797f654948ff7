import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { DashboardLeaseState } from '../../protocol/messages/dashboard.ts';
import { createRandomHex } from '../../protocol/rpc/handshake.ts';

/** Inlines the script, the styles and `lease`, so that the first paint does not wait for a request. */
export async function renderDashboardHtml(distDirectory: string, lease: DashboardLeaseState): Promise<string> {
  const [script, styles] = await Promise.all(
    ['dashboard.js', 'dashboard.css'].map((fileName) => readFile(join(distDirectory, fileName), 'utf8')),
  );
  const nonce = createRandomHex(16);
  const contentSecurityPolicy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; font-src data:; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${contentSecurityPolicy}">
<title>Chrome Dashboard</title>
<style nonce="${nonce}">${styles}</style>
</head>
<body>
<div id="root" data-lease="${encodeURIComponent(JSON.stringify(lease))}"></div>
<script nonce="${nonce}">${script}</script>
</body>
</html>`;
}
