import * as vscode from 'vscode';
import type { Lanyard } from '../../lanyard.ts';
import type { DashboardCaptureRow } from '../../protocol/messages/dashboard.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { getErrorMessage } from '../../protocol/rpc/errors.ts';
import { toDisposable } from '../commands.ts';

const scheme = 'lanyard-capture';
const maxExpiredRowCount = 100;

/** Provides captures as read-only documents. When a capture is removed, an expiry notice replaces its text. */
export class CaptureDocumentProvider {
  readonly changes = new TypedEmitter();
  private readonly rowsById = new Map<string, DashboardCaptureRow>();
  private readonly expiryEmitter = new vscode.EventEmitter<vscode.Uri>();

  constructor(private readonly lanyard: Lanyard) {}

  register(): vscode.Disposable {
    const { captures } = this.lanyard;
    return vscode.Disposable.from(
      this.expiryEmitter,
      toDisposable(captures.onChange(() => this.syncRows())),
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        onDidChange: this.expiryEmitter.event,
        provideTextDocumentContent: ({ path }) =>
          captures.read(path.replace(/^\/|\.\w+$/g, '')).catch((error: unknown) => formatExpiredText(path, error)),
      }),
    );
  }

  /** Returns the rows oldest first, including the last `maxExpiredRowCount` expired ones. */
  listRows(): DashboardCaptureRow[] {
    return [...this.rowsById.values()];
  }

  async openDocument(id: string): Promise<void> {
    const row = this.rowsById.get(id);
    if (row) await vscode.window.showTextDocument(toCaptureUri(row), { viewColumn: vscode.ViewColumn.Beside });
  }

  private syncRows(): void {
    const { captures, browser } = this.lanyard;
    const liveCaptures = new Map(captures.list().map((info) => [info.id, info]));
    for (const { id, format, agentId, tool, bytes, createdAt } of liveCaptures.values()) {
      const agentName = browser.agents.get(agentId)?.name ?? '';
      if (!this.rowsById.has(id))
        this.rowsById.set(id, {
          id,
          name: `${id}.${format}`,
          agentName,
          tool,
          byteCount: bytes,
          createdAt,
          isExpired: false,
        });
    }
    const removedRows = this.listRows().filter(({ id }) => !liveCaptures.has(id));
    for (const row of removedRows.filter(({ isExpired }) => !isExpired)) {
      row.isExpired = true;
      this.expiryEmitter.fire(toCaptureUri(row));
    }
    for (const { id } of removedRows.slice(0, -maxExpiredRowCount)) this.rowsById.delete(id);
    this.changes.emit();
  }
}

/** VS Code infers the document's language from the file extension in `name`. */
function toCaptureUri({ name }: DashboardCaptureRow): vscode.Uri {
  return vscode.Uri.from({ scheme, path: `/${name}` });
}

/** Quotes the text in a JSON document, where VS Code would otherwise report a syntax error. */
function formatExpiredText(path: string, error: unknown): string {
  const text = `Expired. ${getErrorMessage(error)}`;
  return path.endsWith('.json') ? JSON.stringify(text) : text;
}
