import type { CdpEvent } from '../../../protocol/messages/companion.ts';
import type { ScriptReference } from '../../../protocol/messages/scripts.ts';

function formatScriptKey({ sessionId, scriptId, url }: Omit<ScriptReference, 'requestIds'>): string {
  return `${sessionId} ${scriptId} ${url}`;
}

/** Identifies the scripts in one tab's stack traces. A URL is insufficient: it can serve a new build at any time. */
export class ScriptRegistry {
  private readonly scripts = new Map<string, ScriptReference>();
  /** The scripts from before the latest debugger attachment, which may or may not still be loaded. */
  private detachedScripts = new Map<string, ScriptReference>();
  /** Undefined unless every request of the current document has been observed. */
  private requestIdsByUrl?: Map<string, string[]>;

  handleEvent({ method, params, sessionId }: CdpEvent): void {
    if (method === 'Network.responseReceived' && /^(Script|Document)$/.test(params.type)) {
      const { url } = params.response;
      this.requestIdsByUrl?.set(url, [...(this.requestIdsByUrl.get(url) ?? []), params.requestId]);
    }
    if (method !== 'Page.frameNavigated') return;
    const { parentId, url, loaderId } = params.frame;
    if (sessionId) return this.invalidateScriptIds((script) => script.sessionId === sessionId);
    if (parentId) return;
    this.invalidateScriptIds(() => true);
    // A document's loader id is its request id. A document from the back/forward cache repeats no requests.
    this.requestIdsByUrl = params.type === 'Navigation' ? new Map([[url, [loaderId]]]) : undefined;
  }

  /** Call on each debugger attachment: the page may have loaded scripts or navigated while it was detached. */
  resetDocument(): void {
    this.requestIdsByUrl = undefined;
    this.detachedScripts = new Map(this.scripts);
    this.invalidateScriptIds(() => true);
  }

  /** Call for a script in a replayed console message. The replay proves that its document is still loaded. */
  restoreScriptId(replayed: ScriptReference): void {
    const key = formatScriptKey(replayed);
    const script = this.detachedScripts.get(key);
    if (!script) return;
    script.scriptId = replayed.scriptId;
    this.scripts.set(key, script);
  }

  /** Returns the same object for all stack frames of one script. */
  getScript(scriptId: string, url: string, sessionId: string | undefined): ScriptReference {
    const key = formatScriptKey({ scriptId, url, sessionId });
    const script = this.scripts.get(key) ?? {
      url,
      scriptId,
      sessionId,
      requestIds: this.requestIdsByUrl?.get(url) ?? [],
    };
    this.scripts.set(key, script);
    return script;
  }

  /** Script ids are unique only within a renderer process, and a navigation can replace the process. */
  private invalidateScriptIds(isAffected: (script: ScriptReference) => boolean): void {
    for (const [key, script] of this.scripts) {
      if (!isAffected(script)) continue;
      script.scriptId = undefined;
      this.scripts.delete(key);
    }
  }
}
