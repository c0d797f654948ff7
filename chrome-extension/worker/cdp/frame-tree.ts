import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { companionOrigin } from '../../../src/protocol/rpc/handshake.ts';
import { isPageGeneratedUrl } from '../../../src/protocol/rules/urls.ts';

export interface ExecutionWorld {
  id: number;
  uniqueId: string;
  origin: string;
  /** Cached `DOM.describeNode` results for this world's frame owner elements, by element id. */
  frameOwnerNodes?: Map<number, CdpNodeReference>;
}

export interface CdpNodeReference {
  backendNodeId: number;
  frameId?: string;
}

export interface CdpFrame {
  id: string;
  parentId?: string;
  url: string;
  /** Identifies the navigation that loaded the current document. */
  loaderId?: string;
  /** The frame shows Chrome's error page instead of `url`. */
  hasLoadFailed: boolean;
  /** The document loaded before the debugger attached, so the hook did not observe its event listeners. */
  predatesAttachment?: boolean;
  sessionId?: string;
  /** The world in which the page's scripts run. */
  mainWorld?: ExecutionWorld;
  /** The page script's isolated worlds, newest first. Reloading the companion leaves an orphaned world. */
  pageScriptWorlds: ExecutionWorld[];
}

/** A tab's frames, with the session and the execution worlds of each, maintained from CDP events. */
export class FrameTree {
  mainFrameId = '';
  /** The frame at the root of each child session. */
  readonly rootFrameIdsBySession = new Map<string, string>();
  private readonly frames = new Map<string, CdpFrame>();

  getAll(): CdpFrame[] {
    return [...this.frames.values()];
  }

  get(id = this.mainFrameId): CdpFrame | undefined {
    return this.frames.get(id);
  }

  /** Returns the URL for lease checks. A page-generated document, such as `about:blank`, inherits its creator's. */
  getEffectiveUrl(frame: CdpFrame): string {
    const parent = frame.parentId === undefined ? undefined : this.get(frame.parentId);
    if (!isPageGeneratedUrl(frame.url)) return frame.url;
    if (frame.mainWorld?.origin.startsWith('http')) return frame.mainWorld.origin;
    return parent ? this.getEffectiveUrl(parent) : frame.url;
  }

  /** Whether script in the parent frame can access this frame. */
  isSameOriginAsParent({ mainWorld, parentId = '' }: CdpFrame): boolean {
    return !!mainWorld?.origin.startsWith('http') && mainWorld.origin === this.get(parentId)?.mainWorld?.origin;
  }

  addTree({ frame, childFrames = [] }: Protocol.Page.FrameTree, sessionId?: string): void {
    // Events can overtake replies, so a navigation that is already recorded is newer than this tree.
    const existingFrame = this.get(frame.id);
    if (existingFrame?.predatesAttachment !== false || existingFrame.sessionId !== sessionId) {
      this.onFrameNavigated(frame, sessionId);
      this.ensureFrame(frame.id).predatesAttachment = true;
    }
    for (const child of childFrames) this.addTree(child, sessionId);
  }

  handleEvent({ method, params, sessionId }: CdpEvent): void {
    switch (method) {
      case 'Page.frameNavigated':
        return this.onFrameNavigated(params.frame, sessionId);
      case 'Page.navigatedWithinDocument':
        this.ensureFrame(params.frameId).url = params.url;
        return;
      case 'Page.frameAttached':
        this.ensureFrame(params.frameId).parentId = params.parentFrameId;
        return;
      case 'Page.frameDetached':
        if (params.reason === 'remove') this.frames.delete(params.frameId);
        return;
      case 'Runtime.executionContextCreated':
        return this.addWorld(params.context, sessionId);
      case 'Runtime.executionContextDestroyed':
        return this.removeWorlds((_frame, world) => world.uniqueId === params.executionContextUniqueId);
      case 'Runtime.executionContextsCleared':
      case 'Inspector.targetCrashed':
        return this.removeWorlds((frame) => frame.sessionId === sessionId);
      case 'Target.detachedFromTarget':
        this.rootFrameIdsBySession.delete(params.sessionId);
        for (const frame of this.getAll()) if (frame.sessionId === params.sessionId) this.frames.delete(frame.id);
        return;
      default:
    }
  }

  removeWorlds(shouldRemove: (frame: CdpFrame, world: ExecutionWorld) => boolean): void {
    for (const frame of this.frames.values()) {
      frame.pageScriptWorlds = frame.pageScriptWorlds.filter((world) => !shouldRemove(frame, world));
      if (frame.mainWorld && shouldRemove(frame, frame.mainWorld)) frame.mainWorld = undefined;
    }
  }

  private ensureFrame(id: string): CdpFrame {
    const frame = this.frames.get(id) ?? { id, url: '', hasLoadFailed: false, pageScriptWorlds: [] };
    this.frames.set(id, frame);
    return frame;
  }

  private moveFrameToSession(frame: CdpFrame, sessionId?: string): void {
    if (frame.sessionId === sessionId) return;
    frame.sessionId = sessionId;
    frame.mainWorld = undefined;
    frame.pageScriptWorlds = [];
  }

  private onFrameNavigated(
    { id, parentId, loaderId, url, urlFragment = '', unreachableUrl }: Protocol.Page.Frame,
    sessionId?: string,
  ): void {
    if (!sessionId && !parentId) {
      this.mainFrameId = id;
      // Chrome sends no `frameDetached` for frames of the previous document that never ran script.
      for (const previousFrame of this.getAll())
        if (previousFrame.id !== id && !previousFrame.sessionId && !previousFrame.mainWorld)
          this.frames.delete(previousFrame.id);
    }
    const frame = this.ensureFrame(id);
    this.moveFrameToSession(frame, sessionId);
    frame.parentId = parentId ?? frame.parentId;
    frame.url = unreachableUrl ?? (url === ':' ? '' : url + urlFragment);
    frame.loaderId = loaderId;
    frame.hasLoadFailed = !!unreachableUrl;
    frame.predatesAttachment = false;
  }

  private addWorld(
    { id, uniqueId, origin, auxData }: Protocol.Runtime.ExecutionContextDescription,
    sessionId?: string,
  ): void {
    const { frameId, isDefault } = (auxData ?? {}) as { frameId?: string; isDefault?: boolean };
    if (!frameId || !(isDefault || origin === companionOrigin)) return;
    const frame = this.ensureFrame(frameId);
    // The initial empty document in the parent's process can still get a world until Chrome swaps it out.
    if (frame.sessionId !== sessionId && this.rootFrameIdsBySession.get(frame.sessionId ?? '') === frameId) return;
    this.moveFrameToSession(frame, sessionId);
    if (isDefault) frame.mainWorld = { id, uniqueId, origin };
    else frame.pageScriptWorlds.unshift({ id, uniqueId, origin });
  }
}
