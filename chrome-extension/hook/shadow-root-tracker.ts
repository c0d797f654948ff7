const { apply } = Reflect;

/** Records calls of `attachShadow`, which `MutationObserver` does not report. */
export class ShadowRootTracker {
  /** False if a page script ran before the hook, since it may have kept a reference to the native method. */
  private readonly observesAllCalls = !document.documentElement;
  private hasNewShadowRoot = false;

  install(): void {
    Element.prototype.attachShadow = new Proxy(Reflect.get(Element.prototype, 'attachShadow'), {
      apply: (native, receiver, args: unknown[]) => {
        this.hasNewShadowRoot = true;
        return apply(native, receiver, args) as ShadowRoot;
      },
    });
  }

  /** Returns true if `attachShadow` was certainly not called since the previous call of this method. */
  takeUnchangedFlag(): boolean {
    const isUnchanged = this.observesAllCalls && !this.hasNewShadowRoot;
    this.hasNewShadowRoot = false;
    return isUnchanged;
  }
}
